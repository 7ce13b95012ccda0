/* Damped Newton steps on the likelihood. The multiquadric goes first: it is a cone when narrow and
 * all but a Gaussian when wide, so it finds the scales of rough and smooth data alike. */
#include "interp/choice/likeliest.h"

#include "interp/choice/likelihood.h"
#include "interp/samples.h"
#include "solvers/cholesky.h"

#include <math.h>
#include <string.h>

enum {
  MOST_STEPS = 30,
  MOST_DIMS_FOR_POWERS = 3,
  PLANE_SAMPLE = 160,
  SPACE_SAMPLE = 192,
  LARGEST_SAMPLE = 512
};

/* How far the logarithm of a coordinate's scale is expected to lie from the others'. */
static const double scale_spread = 2;
/* Of a scale's logarithm, for coordinates of unit variance. */
static const double least_scale = -9, most_scale = 7, longest_step = 1.5;
/* The smoothing's logarithm takes steps this much longer. */
static const double smoothing_stride = 3;
/* In log-likelihood: a gain that is not worth a step, and one that is as likely chance. */
static const double small_gain = 0.3, chance_gain = 1;

/* As a share of the range: data that are predicted no better are not free of noise. */
static const double exact_error = 0.02;

typedef struct {
  rbf_kernel kernel;
  double *settings; /* [dims + 1], as for the likelihood */
  double cost, error, worst;
} estimate;

/* The unknowns are the settings from the last tied axis on, which stands for all tied ones. */
typedef struct {
  rbf_context *context;
  rbf_likelihood likelihood;
  int dims, tied, unknowns, trials;
  double *gradient, *curvature; /* by the unknowns, with the prior's */
  double *factor, *step, *next;
} climb;

static int unknown_of(const climb *c, int setting) {
  return RBF_MAX(setting - c->tied + 1, 0);
}

static double mean_scale(const climb *c, const double *settings) {
  double sum = 0;
  for (int axis = c->tied - 1; axis < c->dims; axis++)
    sum += settings[axis];
  return sum / (c->unknowns - 1);
}

static rbf_status cost_at(climb *c, rbf_kernel kernel, const double *settings, double *cost) {
  RBF_TRY(rbf_progress(c->context, "choosing", fmin(c->trials++ / 40.0, 0.99)));
  RBF_TRY(rbf_likelihood_at(c->context, &c->likelihood, kernel, settings));
  double mean = mean_scale(c, settings);
  *cost = c->likelihood.cost;
  for (int axis = c->tied - 1; axis < c->dims; axis++)
    *cost += 0.5 * pow((settings[axis] - mean) / scale_spread, 2);
  return RBF_OK;
}

static rbf_status differentiate(climb *c, estimate *e) {
  const rbf_likelihood *l = &c->likelihood;
  RBF_TRY(rbf_likelihood_differentiate(c->context, &c->likelihood));
  e->error = l->error, e->worst = l->worst;
  int64_t n = c->unknowns;
  double mean = mean_scale(c, e->settings), pull = pow(scale_spread, -2);
  for (int64_t k = 0; k < n; k++) {
    c->gradient[k] = k < n - 1 ? pull * (e->settings[k + c->tied - 1] - mean) : 0;
    for (int64_t m = 0; m < n; m++)
      c->curvature[k * n + m] =
          k < n - 1 && m < n - 1 ? pull * ((k == m) - 1.0 / (double)(n - 1)) : 0;
  }
  for (int k = 0; k <= c->dims; k++) {
    c->gradient[unknown_of(c, k)] += l->gradient[k];
    for (int m = 0; m <= c->dims; m++)
      c->curvature[unknown_of(c, k) * n + unknown_of(c, m)] += l->curvature[k * (c->dims + 1) + m];
  }
  return RBF_OK;
}

/* Sets the next settings, and the gain that the gradient promises there. */
static rbf_status plan_step(climb *c, const double *settings, double damping, double *promise) {
  int64_t n = c->unknowns;
  double least_smoothing = log(RBF_TRACE_OF_SMOOTHING);
  bool floored = settings[c->dims] <= least_smoothing && c->gradient[n - 1] > 0;
  int64_t order = n - floored;
  memset(c->factor, 0, rbf_triangle_offset(rbf_panels(n)) * sizeof *c->factor);
  memset(c->step, 0, rbf_round_up(n, RBF_PANEL) * sizeof *c->step);
  for (int64_t k = 0; k < order; k++) {
    double stride = k == n - 1 ? smoothing_stride : 1;
    for (int64_t m = 0; m <= k; m++)
      c->factor[rbf_triangle_at(k, m)] = c->curvature[k * n + m];
    /* Damping by the gradient keeps a step short where there is little curvature. */
    c->factor[rbf_triangle_at(k, k)] +=
        damping * (0.1 / stride + 0.7 * fabs(c->gradient[k])) / stride;
    c->step[k] = -c->gradient[k];
  }
  *promise = 0;
  rbf_status status = rbf_cholesky_factor(c->context, order, c->factor);
  if (status != RBF_OK)
    return status == RBF_SINGULAR ? RBF_OK : status;
  rbf_cholesky_solve(c->context, order, c->factor, c->step);
  for (int k = 0; k <= c->dims; k++) {
    double limit = longest_step * (k < c->dims ? 1 : smoothing_stride);
    double next = settings[k] + fmin(fmax(c->step[unknown_of(c, k)], -limit), limit);
    c->next[k] =
        k < c->dims ? fmin(fmax(next, least_scale), most_scale) : fmax(next, least_smoothing);
    if (k >= c->tied - 1)
      *promise -= c->gradient[unknown_of(c, k)] * c->step[unknown_of(c, k)];
  }
  return RBF_OK;
}

static rbf_status descend(climb *c, estimate *e) {
  RBF_TRY(cost_at(c, e->kernel, e->settings, &e->cost));
  if (!isfinite(e->cost))
    return RBF_OK;
  RBF_TRY(differentiate(c, e));
  double damping = 0.5, promise = 0, cost = 0;
  for (int step = 0; step < MOST_STEPS; step++) {
    RBF_TRY(plan_step(c, e->settings, damping, &promise));
    if (!(promise > small_gain))
      break;
    RBF_TRY(cost_at(c, e->kernel, c->next, &cost));
    double gain = e->cost - cost;
    damping = gain > 0.3 * promise ? fmax(damping / 2, 0.25) : damping * (gain > 0 ? 2 : 4);
    if (gain > 0) {
      memcpy(e->settings, c->next, (c->dims + 1) * sizeof *c->next);
      e->cost = cost;
      RBF_TRY(differentiate(c, e));
    }
  }
  return RBF_OK;
}

/* One point of each stretch of the tree's order, at a place that no lattice keeps step with. */
static int64_t sampled(int64_t index, int64_t count, int64_t total) {
  int64_t first = index * total / count, length = (index + 1) * total / count - first;
  return first + (int64_t)((uint32_t)index * 2654435761U * 0x1p-32 * (double)length);
}

static rbf_status take_sample(rbf_context *context, rbf_pool *pool, const rbf_predictor *data,
                              const rbf_trial *metric, rbf_subset *s) {
  int64_t dims = data->tree->dims, total = data->tree->count;
  int64_t count =
      RBF_MIN(total, RBF_MIN(dims <= 2 ? PLANE_SAMPLE : SPACE_SAMPLE + 16 * dims, LARGEST_SAMPLE));
  if (dims > 3 && total <= LARGEST_SAMPLE)
    count = total;
  int64_t stride = rbf_round_up(count, RBF_PANEL);
  *s = (rbf_subset){(int)dims,
                    count,
                    0,
                    stride,
                    RBF_ZEROS(pool, dims * stride, double),
                    RBF_ZEROS(pool, data->outputs * stride, double),
                    RBF_ZEROS(pool, stride, double)};
  RBF_TRY(rbf_pool_check(context, pool));
  const double *a = metric->anisotropy;
  for (int64_t i = 0; i < count; i++) {
    int64_t at = sampled(i, count, total);
    double *x = s->coords + i;
    for (int64_t axis = 0; axis < dims; axis++)
      x[axis * stride] =
          data->tree->coords[at * dims + axis] * (metric->scales ? metric->scales[axis] : 1);
    if (a) {
      double first = x[0];
      x[0] = a[0] * first + a[1] * x[stride];
      x[stride] = a[2] * first + a[3] * x[stride];
    }
    s->variance[i] = data->variance ? data->variance[at] : 1;
  }
  for (int64_t output = 0; output < data->outputs; output++) {
    const double *all = data->values + output * total;
    double *values = s->values + s->outputs * stride;
    rbf_range whole = rbf_value_range(total, all);
    for (int64_t i = 0; i < count; i++)
      values[i] = (all[sampled(i, count, total)] - whole.low) / rbf_range_scale(whole);
    rbf_range range = rbf_value_range(count, values);
    s->outputs += range.high > range.low;
  }
  return RBF_OK;
}

/* Divides each axis by its standard deviation, or the tied ones by their largest. */
static void standardise(const rbf_subset *s, int tied, double *deviations) {
  for (int axis = 0; axis < s->dims; axis++) {
    const double *x = s->coords + axis * s->stride;
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < s->count; i++)
      mean += (x[i] - x[0]) / (double)s->count;
    for (int64_t i = 0; i < s->count; i++)
      squares += (x[i] - x[0] - mean) * (x[i] - x[0] - mean);
    deviations[axis] = sqrt(squares / (double)s->count);
    if (axis < tied)
      deviations[0] = fmax(deviations[0], deviations[axis]);
  }
  for (int axis = 0; axis < s->dims; axis++) {
    deviations[axis] = deviations[axis < tied ? 0 : axis];
    if (!(deviations[axis] > 0))
      deviations[axis] = 1;
    for (int64_t i = 0; i < s->count; i++)
      s->coords[axis * s->stride + i] /= deviations[axis];
  }
}

static void start_from(const climb *c, const estimate *from, double change, estimate *e) {
  for (int k = 0; k <= c->dims; k++)
    e->settings[k] = from->settings[k] + (k < c->dims ? change : 0);
}

/* Drops the smoothing if the values are as likely without it, and the matrix is sound. */
static rbf_status try_exact(climb *c, estimate *e) {
  double cost = 0;
  memcpy(c->next, e->settings, c->dims * sizeof *c->next);
  c->next[c->dims] = -INFINITY;
  RBF_TRY(cost_at(c, e->kernel, c->next, &cost));
  if (fabs(cost - e->cost) < chance_gain)
    e->settings[c->dims] = -INFINITY;
  return RBF_OK;
}

static rbf_status compare_kernels(climb *c, estimate *estimates, estimate **best, double *lead) {
  estimate *wide = &estimates[0], *bell = &estimates[1], *power = &estimates[2];
  for (int k = 0; k <= c->dims; k++)
    wide->settings[k] = k < c->dims ? -0.5 * log(c->unknowns - 1.0) : -4;
  RBF_TRY(descend(c, wide));
  start_from(c, wide, -0.5, bell);
  RBF_TRY(descend(c, bell));
  start_from(c, wide, 0, power);
  power->settings[c->dims] = fmax(power->settings[c->dims], -6);
  power->cost = INFINITY;
  if (c->dims <= MOST_DIMS_FOR_POWERS)
    RBF_TRY(descend(c, power));
  estimate *winner = bell->cost < wide->cost - chance_gain ? bell : wide;
  *best = winner, *lead = power->cost - winner->cost;
  return RBF_OK;
}

rbf_status rbf_find_likeliest(rbf_context *context, const rbf_predictor *data,
                              const rbf_trial *metric, int tied, double *scales,
                              rbf_likeliest *found) {
  RBF_SCOPED_POOL(pool);
  *found = (rbf_likeliest){.kernel.epsilon = NAN};
  rbf_subset sample;
  RBF_TRY(take_sample(context, &pool, data, metric, &sample));
  if (sample.outputs == 0)
    return RBF_OK;
  int dims = sample.dims, unknowns = dims - tied + 2;
  climb c = {context,
             .dims = dims,
             tied,
             unknowns,
             0,
             RBF_TAKE(&pool, unknowns, double),
             RBF_TAKE(&pool, (int64_t)unknowns * unknowns, double),
             RBF_TAKE(&pool, rbf_triangle_offset(rbf_panels(unknowns)), double),
             RBF_TAKE(&pool, unknowns + RBF_PANEL, double),
             RBF_TAKE(&pool, dims + 1, double)};
  estimate estimates[] = {
      {{RBF_MULTIQUADRIC, 1, NAN}, .settings = RBF_TAKE(&pool, dims + 1, double)},
      {{RBF_GAUSSIAN, 1, NAN}, .settings = RBF_TAKE(&pool, dims + 1, double)},
      {metric->kernel, .settings = RBF_TAKE(&pool, dims + 1, double)}};
  double *deviations = RBF_TAKE(&pool, dims, double), lead = 0;
  RBF_TRY(rbf_likelihood_create(context, &pool, &sample, &c.likelihood));
  standardise(&sample, tied, deviations);
  estimate *best = NULL;
  RBF_TRY(compare_kernels(&c, estimates, &best, &lead));
  if (!isfinite(best->cost))
    return RBF_OK;
  if (sample.count == data->tree->count && best->error < exact_error)
    RBF_TRY(try_exact(&c, best));
  *found =
      (rbf_likeliest){best->kernel, exp(best->settings[dims]),
                      lead,         best->error * (1 + (double)unknowns / (double)sample.count),
                      best->worst,  sample.count == data->tree->count,
                      c.trials};
  found->kernel.epsilon = exp(best->settings[0]) / deviations[0];
  for (int axis = 0; scales && axis < dims; axis++)
    scales[axis] = exp(best->settings[axis]) / deviations[axis] / found->kernel.epsilon;
  return RBF_OK;
}
