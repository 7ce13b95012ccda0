/* k-means clustering. */
#ifndef RBFKIT_KMEANS_H
#define RBFKIT_KMEANS_H

#include <rbfkit/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Divides finite points [count][dims] among 1 <= k <= count centers [k][dims], by Lloyd's
 * iteration. labels [count] gets each point's nearest centre and *inertia the sum of the squared
 * distances to them; either may be NULL. No cluster is empty unless fewer than k points are
 * distinct.
 *
 * It reads the options "seed" and "seeding". The result does not depend on the number of threads.
 */
rbf_status rbf_kmeans(rbf_context *context, int64_t count, int dims, const double *points,
                      int64_t k, const rbf_options *options, double *centers, int32_t *labels,
                      double *inertia);

#ifdef __cplusplus
}
#endif
#endif
