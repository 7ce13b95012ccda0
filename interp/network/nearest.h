/* The inner loops of k-means. Points lie in tiles of neighbours. A tile's bounding box rules out
 * most centres in few dimensions; the rest are compared as in a matrix product. */
#ifndef RBF_INTERP_NETWORK_NEAREST_H
#define RBF_INTERP_NETWORK_NEAREST_H

#include "core/simd.h"

#define RBF_TILE ((int64_t)64)

/* Above this many dimensions, single precision takes distances from dot products. */
enum { RBF_DIRECT_DIMS = 4, RBF_MOST_TRIALS = 16 };

/* The void arrays hold floats or doubles, as the loops that filled them do. */
typedef struct {
  int dims;
  int64_t count, tiles;
  int64_t stride; /* the tiles, rounded up to 16 */
  void *coords;   /* [tiles][dims][RBF_TILE]; the last point fills the spare places */
  void *boxes;    /* [2][dims][stride] */
  void *squares;  /* [tiles][RBF_TILE]: squared distance to the nearest centre */
  void *margins;  /* [tiles][RBF_TILE]: how much greater the next nearest was, when last assigned */
  void *worst;    /* [stride]: the largest of a tile's squares */
  double *sums;   /* [tiles]: their sum */
  int32_t *labels; /* [tiles][RBF_TILE]: that centre */
} rbf_tiles;

typedef struct {
  int64_t count;
  int64_t stride; /* the count, rounded up to 16 */
  void *rows;     /* [count][dims + 1]: coordinates, then half the squared length */
  void *columns;  /* [dims][stride] */
  double *shifts; /* [count]: the distance moved since the tiles' squares were taken */
} rbf_means;

typedef struct {
  size_t real_size;
  /* Fills a tile from points [count][dims], and makes its squares infinite. */
  void (*pack_tile)(const rbf_tiles *tiles, int64_t tile, const double *points);
  void (*pack_means)(const rbf_means *means, int dims, const double *centers);
  /* Brings a tile's labels and squares up to date. `listed` is scratch [means->count]. */
  void (*assign)(const rbf_tiles *tiles, int64_t tile, const rbf_means *means, int32_t *listed);
  /* gains[i] += the fall in the squares of tiles `first` (a multiple of 16) to `end`, were point
   * trials[i] a centre. */
  void (*try_points)(const rbf_tiles *tiles, int64_t first, int64_t end, int count,
                     const int64_t *trials, double *gains);
  /* Makes a point the centre `label` for those tiles. */
  void (*adopt_point)(const rbf_tiles *tiles, int64_t first, int64_t end, int64_t point,
                      int32_t label);
} rbf_nearest_loops;

RBF_SIMD_DECLARE(const rbf_nearest_loops *, rbf_nearest_single, void);
RBF_SIMD_DECLARE(const rbf_nearest_loops *, rbf_nearest_double, void);

#endif
