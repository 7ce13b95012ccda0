#include "interp/swing.h"

#include <inttypes.h>
#include <math.h>

enum { STEEP_PAIRS = 8, PROBES_PER_PAIR = 24, LOOK_BACK = 4, MOST_PROBES = 384 };

typedef struct {
  double steepness;
  int64_t first, second;
} pair;

/* Close pairs lie close in the tree's order too. The list is kept steepest first. */
RBF_INLINE void find_steepest(int dims, const rbf_samples *s, pair *steepest) {
  const double *coords = s->tree.coords;
  for (int64_t i = 1; i < s->tree.count; i++)
    for (int64_t j = RBF_MAX(i - LOOK_BACK, 0); j < i; j++) {
      double rise = (s->values[i] - s->values[j]) * (s->values[i] - s->values[j]);
      double run = rbf_square_distance(dims, coords + i * dims, coords + j * dims);
      if (!(rise > steepest[STEEP_PAIRS - 1].steepness * run))
        continue;
      int slot = STEEP_PAIRS - 1;
      for (; slot > 0 && steepest[slot - 1].steepness * run < rise; slot--)
        steepest[slot] = steepest[slot - 1];
      steepest[slot] = (pair){rise / run, j, i};
    }
}

/* Each probe lies part of the way from a point to another, at offsets of every scale in the tree's
 * order. Half of the first ones start from the steepest pairs. */
static void place_probes(const rbf_samples *s, const pair *steepest, int64_t count,
                         double *probes) {
  int64_t points = s->tree.count, dims = s->tree.dims;
  for (int64_t p = 0; p < count; p++) {
    double phase = (double)p * 0.6180339887498949;
    int64_t offset = (int64_t)pow((double)points, phase - floor(phase));
    int64_t from =
        p % 2 && p < MOST_PROBES ? steepest[p / 2 / PROBES_PER_PAIR].first : p * points / count;
    int64_t to = from + (p % 4 < 2 ? offset : -offset);
    to = RBF_MIN(RBF_MAX(to, 0), points - 1);
    for (int64_t axis = 0; axis < dims; axis++)
      probes[p * dims + axis] =
          0.6 * s->tree.coords[from * dims + axis] + 0.4 * s->tree.coords[to * dims + axis];
  }
}

rbf_status rbf_check_swing(rbf_context *context, const rbf_samples *s, const rbf_model *model,
                           double largest_swing, bool closely) {
  int64_t count = RBF_MIN(s->tree.count / 4 + 8, closely ? 64 * MOST_PROBES : MOST_PROBES);
  pair steepest[STEEP_PAIRS] = {{0}};
  RBF_WITH_CONSTANT_DIMS(dims, s->tree.dims, find_steepest(dims, s, steepest));
  RBF_SCOPED_POOL(pool);
  double *probes = RBF_TAKE(&pool, count * s->tree.dims, double);
  double *fitted = RBF_TAKE(&pool, count * s->outputs, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  place_probes(s, steepest, count, probes);
  RBF_TRY(model->kind->evaluate(context, model->state, count, probes, fitted, NULL));
  for (int64_t output = 0; output < s->outputs; output++) {
    rbf_range range = rbf_value_range(s->tree.count, s->values + output * s->tree.count);
    double reach = largest_swing * rbf_range_scale(range) + 1e-9 * fabs(range.high);
    for (int64_t p = 0; p < count; p++) {
      double value = fitted[p * s->outputs + output];
      if (!(value >= range.low - reach && value <= range.high + reach))
        return RBF_FAIL(context, RBF_INACCURATE,
                        "this fit swings to %.3g between the points, whose values run from %.6g to "
                        "%.6g (points %" PRId32 " and %" PRId32 " are the steepest pair); add "
                        "--smoothing auto, or leave out --kernel",
                        value, range.low, range.high, s->tree.source[steepest->first] + 1,
                        s->tree.source[steepest->second] + 1);
    }
  }
  return RBF_OK;
}
