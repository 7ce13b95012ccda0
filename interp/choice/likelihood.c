/* The last point is an anchor: the others' differences from it are free of the unknown mean, and
 * have a definite matrix A. With a = inverse(A) y, a setting whose derivative of A is B has the
 * gradient (trace(inverse(A) B) - a'Ba / variance) / 2. The vectors Ba are called pulls here. */
#include "interp/choice/likelihood.h"

#include "interp/sum/direct.h"
#include "solvers/cholesky.h"

#include <math.h>
#include <string.h>

typedef struct rbf_likelihood_work {
  double *scaled;       /* [dims][stride] */
  double *to_anchor;    /* [stride]: the kernel between each point and the anchor */
  double *factor;       /* of A */
  double *slopes;       /* [panels][stride][RBF_PANEL]: the kernel's, by squared distance */
  double *weights;      /* [outputs][stride]: a, and the anchor's, over the standard deviation */
  double *deviations;   /* [outputs] */
  double *row_sums;     /* [stride] of inverse(A) */
  double *diagonal;     /* [stride] of the inverse, with the anchor's row and column restored */
  double *moments;      /* [dims + 1][stride]: each point's part of the traces, or of the pulls */
  double *pulls;        /* [stride][RBF_PANEL] */
  double *along;        /* [dims + 1]: a'Ba */
  double *scratch;      /* [threads][stride][RBF_PANEL] */
  const double *pulled; /* the weights whose pulls are being found */
} work;

rbf_status rbf_likelihood_create(rbf_context *context, rbf_pool *pool, const rbf_subset *s,
                                 rbf_likelihood *l) {
  int64_t settings = s->dims + 1, stride = s->stride;
  *l = (rbf_likelihood){s, .gradient = RBF_TAKE(pool, settings, double),
                        .curvature = RBF_TAKE(pool, settings * settings, double),
                        .work = RBF_TAKE(pool, 1, work)};
  work w = {RBF_TAKE(pool, s->dims * stride, double),
            RBF_TAKE(pool, stride, double),
            RBF_TAKE(pool, rbf_triangle_offset(rbf_panels(stride)), double),
            RBF_TAKE(pool, stride * stride, double),
            RBF_TAKE(pool, s->outputs * stride, double),
            RBF_TAKE(pool, s->outputs, double),
            RBF_TAKE(pool, stride, double),
            RBF_TAKE(pool, stride, double),
            RBF_ZEROS(pool, settings * stride, double),
            RBF_TAKE(pool, stride * RBF_PANEL, double),
            RBF_TAKE(pool, settings, double),
            RBF_ZEROS(pool, context->threads * stride * RBF_PANEL, double),
            NULL};
  RBF_TRY(rbf_pool_check(context, pool));
  *l->work = w;
  return RBF_OK;
}

static double dot(int64_t count, const double *a, const double *b) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

static rbf_pairs pairs_of(const rbf_likelihood *l, int64_t panel, int64_t from) {
  const rbf_subset *s = l->subset;
  return (rbf_pairs){s->dims, s->stride, panel * RBF_PANEL, from, s->count, l->work->scaled};
}

static double *scratch_of(const rbf_context *worker, const rbf_likelihood *l) {
  return l->work->scratch + worker->worker * l->subset->stride * RBF_PANEL;
}

static double *slopes_of(const rbf_likelihood *l, int64_t panel) {
  return l->work->slopes + panel * l->subset->stride * RBF_PANEL;
}

static rbf_status assemble_panel(rbf_context *worker, void *shared, int64_t panel) {
  const rbf_likelihood *l = shared;
  const rbf_subset *s = l->subset;
  const double *to_anchor = l->work->to_anchor;
  int64_t anchor = s->count - 1, first = panel * RBF_PANEL;
  double *kernel = scratch_of(worker, l), *rows = l->work->factor + rbf_triangle_offset(panel);
  rbf_pairs pairs = pairs_of(l, panel, 0);
  RBF_DISPATCH(worker, rbf_pair_squares, &pairs, kernel);
  RBF_DISPATCH(worker, rbf_kernel_of_squares, &l->kernel, s->count * RBF_PANEL, kernel, kernel,
               slopes_of(l, panel));
  double corner = to_anchor[anchor] + l->smoothing * s->variance[anchor];
  int64_t lanes = RBF_MIN(anchor - first, RBF_PANEL);
  memset(rows, 0, (first + RBF_PANEL) * RBF_PANEL * sizeof *rows);
  for (int64_t j = 0; j < first + lanes; j++)
    for (int64_t lane = 0; lane < lanes; lane++)
      rows[j * RBF_PANEL + lane] =
          (kernel[j * RBF_PANEL + lane] - to_anchor[first + lane]) + (corner - to_anchor[j]);
  for (int64_t lane = 0; lane < lanes; lane++)
    rows[(first + lane) * RBF_PANEL + lane] += l->smoothing * s->variance[first + lane];
  return RBF_OK;
}

static void scale_points(const rbf_context *context, const rbf_likelihood *l,
                         const double *settings) {
  const rbf_subset *s = l->subset;
  double *squares = l->work->to_anchor;
  memset(squares, 0, s->stride * sizeof *squares);
  for (int64_t axis = 0; axis < s->dims; axis++) {
    const double *from = s->coords + axis * s->stride;
    double *to = l->work->scaled + axis * s->stride, scale = exp(settings[axis]);
    for (int64_t i = 0; i < s->stride; i++) {
      to[i] = scale * (from[i] - from[s->count - 1]);
      squares[i] += to[i] * to[i];
    }
  }
  RBF_DISPATCH(context, rbf_kernel_of_squares, &l->kernel, s->count, squares, squares, NULL);
}

/* Returns the column's standard deviation. */
static double solve_column(const rbf_context *context, const rbf_likelihood *l, int64_t output) {
  const rbf_subset *s = l->subset;
  const double *values = s->values + output * s->stride;
  double *weights = l->work->weights + output * s->stride, sum = 0, squares = 0;
  int64_t anchor = s->count - 1;
  for (int64_t i = 0; i < s->stride; i++)
    weights[i] = i < anchor ? values[i] - values[anchor] : 0;
  rbf_cholesky_solve(context, anchor, l->work->factor, weights);
  for (int64_t i = 0; i < anchor; i++)
    sum += weights[i], squares += weights[i] * (values[i] - values[anchor]);
  weights[anchor] = -sum;
  double deviation = sqrt(squares / (double)anchor);
  for (int64_t i = 0; i <= anchor; i++)
    weights[i] /= deviation;
  return deviation;
}

rbf_status rbf_likelihood_at(rbf_context *context, rbf_likelihood *l, rbf_kernel kernel,
                             const double *settings) {
  const rbf_subset *s = l->subset;
  int64_t order = s->count - 1;
  l->kernel = kernel, l->smoothing = exp(settings[s->dims]), l->cost = INFINITY;
  scale_points(context, l, settings);
  RBF_TRY(rbf_parallel_for(context, NULL, rbf_panels(s->count), assemble_panel, l));
  rbf_status status = rbf_cholesky_factor(context, order, l->work->factor);
  if (status != RBF_OK)
    return status == RBF_SINGULAR ? RBF_OK : status;
  double cost = 0;
  for (int64_t i = 0; i < order; i++)
    cost -= (double)s->outputs * log(l->work->factor[rbf_triangle_at(i, i)]);
  for (int64_t output = 0; output < s->outputs; output++)
    cost += (double)order * log(l->work->deviations[output] = solve_column(context, l, output));
  l->cost = isfinite(cost) ? cost : INFINITY;
  return RBF_OK;
}

/* Each pair counts once, with the later point as its row. */
static rbf_status trace_panel(rbf_context *worker, void *shared, int64_t panel) {
  const rbf_likelihood *l = shared;
  const work *w = l->work;
  int64_t anchor = l->subset->count - 1, first = panel * RBF_PANEL;
  const double *slopes = slopes_of(l, panel);
  double *inverse = scratch_of(worker, l);
  if (first < anchor)
    rbf_cholesky_inverse_panel(worker, anchor, w->factor, panel, inverse);
  for (int64_t lane = 0; lane < RBF_PANEL; lane++) {
    w->diagonal[first + lane] = inverse[(first + lane) * RBF_PANEL + lane];
    inverse[anchor * RBF_PANEL + lane] = -w->row_sums[first + lane];
  }
  for (int64_t at = first * RBF_PANEL; at < (anchor + 1) * RBF_PANEL; at++)
    inverse[at] *= slopes[at];
  for (int64_t row = 0; row < RBF_PANEL; row++)
    memset(inverse + (first + row) * RBF_PANEL + row, 0, (RBF_PANEL - row) * sizeof *inverse);
  rbf_pairs pairs = pairs_of(l, panel, first);
  RBF_DISPATCH(worker, rbf_pair_moments, &pairs, inverse, w->moments);
  return RBF_OK;
}

static rbf_status start_with_traces(rbf_context *context, rbf_likelihood *l) {
  const rbf_subset *s = l->subset;
  const work *w = l->work;
  int64_t anchor = s->count - 1;
  for (int64_t i = 0; i < s->stride; i++)
    w->row_sums[i] = i < anchor;
  rbf_cholesky_solve(context, anchor, w->factor, w->row_sums);
  RBF_TRY(rbf_parallel_for(context, NULL, rbf_panels(s->count), trace_panel, l));
  w->diagonal[anchor] = 0;
  for (int64_t i = 0; i < anchor; i++)
    w->diagonal[anchor] += w->row_sums[i];
  for (int64_t axis = 0; axis < s->dims; axis++) {
    l->gradient[axis] = 0;
    for (int64_t i = 0; i < anchor; i++)
      l->gradient[axis] += 2 * (double)s->outputs * w->moments[axis * s->stride + i];
  }
  l->gradient[s->dims] =
      0.5 * (double)s->outputs * l->smoothing * dot(s->count, w->diagonal, s->variance);
  return RBF_OK;
}

static rbf_status pull_panel(rbf_context *worker, void *shared, int64_t panel) {
  const rbf_likelihood *l = shared;
  const double *slopes = slopes_of(l, panel);
  double *products = scratch_of(worker, l);
  for (int64_t j = 0; j < l->subset->count; j++) {
    double weight = 2 * l->work->pulled[j];
    for (int64_t lane = 0; lane < RBF_PANEL; lane++)
      products[j * RBF_PANEL + lane] = weight * slopes[j * RBF_PANEL + lane];
  }
  rbf_pairs pairs = pairs_of(l, panel, 0);
  RBF_DISPATCH(worker, rbf_pair_moments, &pairs, products, l->work->moments);
  return RBF_OK;
}

/* Replaces each setting's pull in `moments` with inverse(L) times it. */
static void whiten_pulls(const rbf_context *context, const rbf_likelihood *l) {
  const rbf_subset *s = l->subset;
  const work *w = l->work;
  int64_t anchor = s->count - 1, settings = s->dims + 1;
  for (int64_t first = 0; first < settings; first += RBF_PANEL) {
    int64_t lanes = RBF_MIN(settings - first, RBF_PANEL);
    double *pulls = w->moments + first * s->stride;
    memset(w->pulls, 0, s->stride * RBF_PANEL * sizeof *w->pulls);
    for (int64_t lane = 0; lane < lanes; lane++)
      for (int64_t i = 0; i < anchor; i++)
        w->pulls[i * RBF_PANEL + lane] =
            pulls[lane * s->stride + i] - pulls[lane * s->stride + anchor];
    rbf_cholesky_forward(context, anchor, w->factor, w->pulls);
    for (int64_t lane = 0; lane < lanes; lane++)
      for (int64_t i = 0; i < anchor; i++)
        pulls[lane * s->stride + i] = w->pulls[i * RBF_PANEL + lane];
  }
}

static rbf_status add_column(rbf_context *context, rbf_likelihood *l, int64_t output) {
  const rbf_subset *s = l->subset;
  work *w = l->work;
  int64_t order = s->count - 1, settings = s->dims + 1;
  w->pulled = w->weights + output * s->stride;
  RBF_TRY(rbf_parallel_for(context, NULL, rbf_panels(s->count), pull_panel, l));
  for (int64_t i = 0; i < s->count; i++) {
    double miss = w->deviations[output] * w->pulled[i] / w->diagonal[i];
    l->error += miss * miss / (double)(s->count * s->outputs);
    l->worst = fmax(l->worst, fabs(miss));
    w->moments[s->dims * s->stride + i] = l->smoothing * s->variance[i] * w->pulled[i];
  }
  for (int64_t k = 0; k < settings; k++) {
    w->along[k] = dot(s->count, w->moments + k * s->stride, w->pulled);
    l->gradient[k] -= 0.5 * w->along[k];
  }
  whiten_pulls(context, l);
  for (int64_t k = 0; k < settings; k++)
    for (int64_t m = 0; m <= k; m++)
      l->curvature[m * settings + k] = l->curvature[k * settings + m] +=
          0.5 * (dot(order, w->moments + k * s->stride, w->moments + m * s->stride) -
                 w->along[k] * w->along[m] / (double)order);
  return RBF_OK;
}

rbf_status rbf_likelihood_differentiate(rbf_context *context, rbf_likelihood *l) {
  int64_t settings = l->subset->dims + 1;
  RBF_TRY(start_with_traces(context, l));
  memset(l->curvature, 0, settings * settings * sizeof *l->curvature);
  l->error = l->worst = 0;
  for (int64_t output = 0; output < l->subset->outputs; output++)
    RBF_TRY(add_column(context, l, output));
  l->error = sqrt(l->error);
  return RBF_OK;
}
