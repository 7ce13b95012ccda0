/* The inside of k-means. */
#ifndef RBF_INTERP_NETWORK_CLUSTERS_H
#define RBF_INTERP_NETWORK_CLUSTERS_H

#include "core/memory.h"
#include "interp/network/nearest.h"

typedef struct {
  int64_t k;
  uint64_t seed;
  bool random_start; /* from random points, not by k-means++ */
  bool rough;        /* stop early; only the centres are wanted */
} rbf_kmeans_plan;

/* As rbf_kmeans, for checked arguments. */
rbf_status rbf_cluster(rbf_context *context, int64_t count, int dims, const double *points,
                       const rbf_kmeans_plan *plan, double *centers, int32_t *labels,
                       double *inertia);

/* Writes order [count], rows of `points` such that those close in it are close in space, down to
 * runs of `smallest` rows, which is 16 or more. */
rbf_status rbf_order_by_place(rbf_context *context, int64_t count, int dims, const double *points,
                              int64_t smallest, int32_t *order);

/* Chooses k points by greedy k-means++, and labels the tiles' points by the nearest of them. */
rbf_status rbf_seed_clusters(rbf_context *context, const rbf_nearest_loops *loops,
                             const rbf_tiles *tiles, int64_t k, uint64_t seed, int32_t *chosen);

static inline double rbf_tiles_square(const rbf_nearest_loops *loops, const rbf_tiles *tiles,
                                      int64_t point) {
  return loops->real_size == sizeof(float) ? ((const float *)tiles->squares)[point]
                                           : ((const double *)tiles->squares)[point];
}

#endif
