#include "interp/choice/likelihood.h"

#include "core/vector.h"
#include "solvers/panel.h"

enum { VECTORS = RBF_PANEL / RBF_LANES };

void RBF_SIMD(rbf_pair_squares)(const rbf_pairs *p, double *squares) {
  for (int64_t j = p->from; j < p->count; j++) {
    vec sums[VECTORS] = {{0}};
    for (const double *axis = p->coords; axis < p->coords + p->dims * p->stride; axis += p->stride)
      RBF_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
        vec offset = vec_load(axis + p->first + v * RBF_LANES) - axis[j];
        sums[v] += offset * offset;
      }
    RBF_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
      vec_store(squares + j * RBF_PANEL + v * RBF_LANES, sums[v]);
    }
  }
}

void RBF_SIMD(rbf_pair_moments)(const rbf_pairs *p, const double *weights, double *sums) {
  for (int64_t start = 0; start < p->dims * p->stride; start += p->stride) {
    const double *axis = p->coords + start;
    vec totals[VECTORS] = {{0}};
    for (int64_t j = p->from; j < p->count; j++)
      RBF_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
        vec offset = vec_load(axis + p->first + v * RBF_LANES) - axis[j];
        totals[v] += vec_load(weights + j * RBF_PANEL + v * RBF_LANES) * offset * offset;
      }
    RBF_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
      vec_store(sums + start + p->first + v * RBF_LANES, totals[v]);
    }
  }
}
