#include "interp/choice/holdout.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROBES = 128, TRIES = 6, SITES_PER_TASK = 64, MOST_GAP_DIMS = 3 };

/* In usual spacings: a node this far from the data is in a wide gap. */
static const double wide_gap = 4;

rbf_holdout rbf_holdout_create(rbf_pool *pool, const rbf_predictor *p, int64_t count) {
  return (rbf_holdout){count,
                       RBF_TAKE(pool, count * p->tree->dims, double),
                       RBF_TAKE(pool, count, rbf_cut),
                       RBF_TAKE(pool, count * p->outputs, double),
                       RBF_TAKE(pool, count, double),
                       .nodes = RBF_TAKE(pool, count * p->tree->dims, double)};
}

void rbf_holdout_take(const rbf_predictor *p, const rbf_holdout *h, int64_t index, int64_t position,
                      double radius) {
  int64_t dims = p->tree->dims;
  memcpy(h->sites + index * dims, p->tree->coords + position * dims, dims * sizeof *h->sites);
  h->cuts[index] = (rbf_cut){fmax(radius, 1e-6 * p->spacing), RBF_CUT_BALL};
  h->variance[index] = p->variance ? p->variance[position] : 1;
  for (int64_t output = 0; output < p->outputs; output++)
    h->values[index * p->outputs + output] = p->values[output * p->tree->count + position];
}

static double nearest(const rbf_tree *tree, const double *point, int32_t *position) {
  double square = INFINITY;
  rbf_tree_nearest(tree, point, 0, 1, position, &square);
  return sqrt(square);
}

/* From within a gap, walking away from the nearest point soon brings others near. */
static bool lies_in_gap(const rbf_tree *tree, const double *node, int32_t position,
                        double distance) {
  const double *point = tree->coords + (int64_t)position * tree->dims;
  for (int stretch = 2; stretch <= 32; stretch *= 4) {
    double beyond[MOST_GAP_DIMS + 1];
    for (int axis = 0; axis < tree->dims; axis++)
      beyond[axis] = point[axis] + stretch * (node[axis] - point[axis]);
    if (nearest(tree, beyond, &(int32_t){0}) < 0.6 * stretch * distance)
      return true;
  }
  return false;
}

typedef struct {
  const rbf_predictor *predictor;
  const rbf_frame *frame;
  const double *bounds;
  double widening;
  rbf_holdout *holdout;
  double *gaps;
} sampling;

/* Finds the point nearest to a node in the surveyed area, and returns their distance; 0 if no such
 * node turns up. The nodes follow a low-discrepancy sequence, so nothing is random. */
static double find_gap(const sampling *s, int64_t index, int32_t *position) {
  static const double steps[][3] = {{0.6180339887498949},
                                    {0.7548776662466927, 0.5698402909980532},
                                    {0.8191725133961645, 0.6710436067037893, 0.5497004779019703}};
  int dims = s->frame->dims;
  for (int64_t try = 0; dims <= MOST_GAP_DIMS && try < TRIES; try++) {
    double outer[MOST_GAP_DIMS], *node = s->holdout->nodes + index * s->predictor->tree->dims;
    for (int axis = 0; axis < dims; axis++) {
      double phase = 0.5 + (double)(index + try * s->holdout->count) * steps[dims - 1][axis];
      outer[axis] =
          s->bounds[axis] + (phase - floor(phase)) * (s->bounds[dims + axis] - s->bounds[axis]);
    }
    rbf_frame_apply(s->frame, 1, outer, node);
    double distance = nearest(s->predictor->tree, node, position);
    if (distance <= s->predictor->spacing ||
        lies_in_gap(s->predictor->tree, node, *position, distance))
      return distance;
  }
  return 0;
}

static rbf_status take_sites(rbf_context *worker, void *shared, int64_t task) {
  (void)worker;
  const sampling *s = shared;
  const rbf_predictor *p = s->predictor;
  int64_t count = s->holdout->count;
  for (int64_t i = task * SITES_PER_TASK; i < RBF_MIN((task + 1) * SITES_PER_TASK, count); i++) {
    int32_t position = 0;
    double gap = s->gaps[i] = find_gap(s, i, &position);
    /* A gap lends its size to any site, and is the site's own for one in four: its shores alone are
     * too few and too unusual to judge by. With few points, each is a site once. */
    if (gap == 0 || i / 2 % 4 > 0 || 2 * count > p->tree->count)
      position = (int32_t)(i * p->tree->count / count);
    rbf_holdout_take(p, s->holdout, i, position, s->widening * (gap - 2 * p->spacing));
  }
  return RBF_OK;
}

/* On contours a point has the very value of its neighbours along the line, but the line is one of
 * many: flat ground has few levels, and rounded heights rarely agree. Returns the usual step
 * between the levels, or 0 for other data. */
static double contour_interval(const rbf_predictor *p) {
  enum { FEWEST_LEVELS = 4 };
  double levels[PROBES], squares[3];
  int along = 0, steps = 0;
  for (int64_t probe = 0; probe < PROBES; probe++) {
    int64_t at = probe * p->tree->count / PROBES;
    int32_t near[3];
    if (rbf_tree_nearest(p->tree, p->tree->coords + at * p->tree->dims, 0, 3, near, squares) == 3 &&
        p->values[near[1]] == p->values[at] && p->values[near[2]] == p->values[at])
      levels[along++] = p->values[at];
  }
  gsl_sort(levels, 1, along);
  for (int k = 1; k < along; k++)
    if (levels[k] > levels[k - 1]) {
      double step = levels[k] - levels[k - 1];
      levels[steps++] = step;
    }
  return 2 * along > PROBES && steps + 1 >= FEWEST_LEVELS ? gsl_stats_median(levels, 1, steps) : 0;
}

/* Along a track, a point's nearest neighbours were measured just before or after it. */
static bool are_tracks(const rbf_predictor *p) {
  int along = 0;
  for (int64_t probe = 0; p->rows && probe < PROBES; probe++) {
    int32_t near[2];
    double squares[2];
    const double *point = p->tree->coords + probe * p->tree->count / PROBES * p->tree->dims;
    along += rbf_tree_nearest(p->tree, point, 0, 2, near, squares) == 2 &&
             abs(p->rows[near[0]] - p->rows[near[1]]) <= 2;
  }
  return 2 * along > PROBES;
}

rbf_status rbf_hold_out(rbf_context *context, rbf_pool *pool, const rbf_predictor *predictor,
                        const rbf_frame *frame, const double *bounds, int64_t wanted,
                        double widening, rbf_holdout *holdout) {
  int64_t count = RBF_MIN(wanted, predictor->tree->count), wide = 0, open = 0, apart = 0,
          dims = predictor->tree->dims;
  *holdout = rbf_holdout_create(pool, predictor, count);
  sampling s = {predictor, frame, bounds, widening, holdout, RBF_TAKE(pool, count, double)};
  RBF_TRY(rbf_pool_check(context, pool));
  RBF_TRY(rbf_parallel_for(context, NULL, rbf_ceil_div(count, SITES_PER_TASK), take_sites, &s));
  for (int64_t i = 0; i < count; i++) {
    wide += s.gaps[i] > wide_gap * predictor->spacing;
    open += s.gaps[i] > wide_gap / 2 * predictor->spacing;
    apart += s.gaps[i] > 1.5 * predictor->spacing;
    if (s.gaps[i] > 0)
      memmove(holdout->nodes + holdout->node_count++ * dims, holdout->nodes + i * dims,
              dims * sizeof *holdout->nodes);
  }
  holdout->wide_gaps = 10 * wide > count;
  /* An even scatter leaves far less than a tenth of its area that open. */
  bool in_lines = 10 * open > count;
  /* On a lattice, each node is nearer to the data than a held-out point is to the rest. */
  if (!in_lines && 50 * apart > count)
    holdout->node_count = 0;
  /* The rest of a contour gives its level away, however much of it is cut out; yet without it the
   * gap is twice the real one. So every other site loses its whole contour. */
  holdout->interval = in_lines ? contour_interval(predictor) : 0;
  for (int64_t i = 0; holdout->interval > 0 && i < count; i += 2)
    holdout->cuts[i] = (rbf_cut){0.5 * holdout->cuts[i].radius, RBF_CUT_CONTOUR};
  /* Crossing tracks disagree, which shows only if one is cut and the others stay. */
  holdout->tracks = in_lines && holdout->interval == 0 && are_tracks(predictor);
  for (int64_t i = 0; holdout->tracks && i < count; i++)
    holdout->cuts[i].shape = i % 3 ? RBF_CUT_TRACK : RBF_CUT_BALL;
  return RBF_OK;
}
