/* A standard error is the kriging error of the model's kernel on the points around the query. Their
 * own roughness sets its scale, and held-out points then correct that by one factor a column. */
#include "interp/choice/holdout.h"
#include "interp/contents.h"
#include "interp/methods/methods.h"
#include "interp/model.h"
#include "interp/recipe.h"
#include "interp/space/repeats.h"

#include <gsl/gsl_statistics_double.h>
#include <rbfkit/uncertainty.h>

#include <stdatomic.h>

enum { CALIBRATION_SITES = 2000, NUMBERS_AT_ONCE = 1 << 18 };

typedef struct {
  rbf_pool pool; /* holds all of it */
  rbf_tree tree;
  rbf_predictor predictor;
  rbf_trial trial;
  double noise;    /* the smoothing of a usual point */
  double *factors; /* [outputs] */
} estimator;

static rbf_status load_points(rbf_context *context, rbf_pool *pool, const rbf_model *model,
                              estimator *e) {
  rbf_equations basis;
  const void *stored = NULL;
  int dims = rbf_frame_inner_dims(&model->frame);
  RBF_TRY(rbf_basis_load(context, pool, model->contents, dims, &basis));
  RBF_TRY(rbf_get_array(context, model->contents, "values", RBF_REAL, model->outputs, basis.count,
                        &stored));
  RBF_TRY(rbf_tree_build(context, pool, dims, basis.count, basis.coords, &e->tree));
  int64_t count = basis.count;
  double *values = RBF_TAKE(pool, model->outputs * count, double);
  const int32_t *given = NULL;
  RBF_TRY(rbf_get_indices(context, model->contents, "rows", count, 1, RBF_MAX_POINTS, &given));
  int32_t *rows = RBF_TAKE(pool, count, int32_t);
  double *smoothing = basis.smoothing ? RBF_TAKE(pool, count, double) : NULL;
  RBF_TRY(rbf_pool_check(context, pool));
  for (int64_t i = 0; i < count; i++) {
    for (int64_t output = 0; output < model->outputs; output++)
      values[output * count + i] = ((const double *)stored)[output * count + e->tree.source[i]];
    rows[i] = given[e->tree.source[i]];
    if (smoothing)
      e->noise += (smoothing[i] = basis.smoothing[e->tree.source[i]]) / (double)count;
  }
  e->predictor = (rbf_predictor){
      &e->tree, model->outputs, values, smoothing, .spacing = rbf_usual_spacing(&e->tree), rows};
  if (!(e->predictor.spacing > 0) || count < 3L + basis.polynomial.terms)
    return RBF_FAIL(context, RBF_BAD_DATA, "the model has too few points to tell its uncertainty");
  int degree =
      rbf_recipe_local_degree(&(rbf_recipe){basis.kernel, .degree = basis.polynomial.degree});
  RBF_TRY(rbf_polynomial_create(context, pool, dims, basis.polynomial.variables,
                                basis.polynomial.axes, degree, &e->predictor.polynomial));
  e->trial =
      (rbf_trial){basis.kernel, e->predictor.polynomial.terms, .smoothing = smoothing != NULL};
  /* An indefinite kernel has no kriging error; the linear kernel's shows the gaps as well as any.
   */
  if (rbf_kernel_describe(&basis.kernel).matrix != RBF_DEFINITE)
    e->trial.kernel.id = RBF_LINEAR;
  return rbf_predictor_prepare(context, pool, &e->predictor);
}

/* With few sites the 95% point is itself unsure, so the mean square has a say. */
static double factor_for(int64_t count, double *sizes) {
  if (count == 0)
    return 1;
  double mean_square = 0, trust = (double)count / ((double)count + 100);
  for (int64_t i = 0; i < count; i++)
    mean_square += fmin(sizes[i] * sizes[i], 100) / (double)count;
  double upper = gsl_stats_select(sizes, 1, count, (size_t)(0.955 * (double)count));
  return trust * upper / 1.96 + (1 - trust) * sqrt(mean_square);
}

static rbf_status calibrate(rbf_context *context, rbf_pool *lasting, const rbf_model *model,
                            estimator *e) {
  RBF_SCOPED_POOL(pool);
  const double *bounds = NULL;
  rbf_holdout h;
  RBF_TRY(rbf_get_reals(context, model->contents, "bounds", 2, model->frame.dims, &bounds));
  RBF_TRY(
      rbf_hold_out(context, &pool, &e->predictor, &model->frame, bounds, CALIBRATION_SITES, 1, &h));
  /* One line is smoother than the ground across lines, and a contour is not rough at all. */
  if (h.tracks || h.interval > 0)
    RBF_TRY(rbf_predictor_widen(context, lasting, &e->predictor));
  /* A hole in a track is easier to bridge than a gap of that size beside it. */
  for (int64_t i = 0; h.tracks && i < h.count; i++)
    h.cuts[i].radius = 2 * (h.cuts[i].radius + e->predictor.spacing);
  int64_t outputs = model->outputs;
  double *values = RBF_TAKE(&pool, h.count * outputs, double),
         *variance = RBF_TAKE(&pool, h.count, double);
  double *roughness = RBF_TAKE(&pool, h.count * outputs, double),
         *sizes = RBF_TAKE(&pool, h.count, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_predict_sites(context, &e->predictor, &e->trial, h.count, h.sites, h.cuts, values,
                            variance, roughness));
  for (int64_t output = 0; output < outputs; output++) {
    int64_t count = 0;
    for (int64_t i = 0, at = output; i < h.count; i++, at += outputs) {
      sizes[count] = fabs(values[at] - h.values[at]) /
                     sqrt((variance[i] + e->trial.smoothing * h.variance[i]) * roughness[at]);
      count += isfinite(sizes[count]) != 0;
    }
    e->factors[output] = factor_for(count, sizes);
  }
  return RBF_OK;
}

static rbf_status estimate(rbf_context *context, const rbf_model *model, const estimator *e,
                           int64_t count, const double *queries, double *errors) {
  RBF_SCOPED_POOL(pool);
  int64_t outputs = model->outputs;
  double *sites = RBF_TAKE(&pool, count * e->tree.dims, double),
         *variance = RBF_TAKE(&pool, count, double);
  double *values = RBF_TAKE(&pool, count * outputs, double);
  double *fitted = RBF_TAKE(&pool, count * outputs, double);
  bool *unusable = RBF_TAKE(&pool, count, bool);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_map_queries(context, &model->frame, count, queries, sites, unusable));
  RBF_TRY(rbf_predict_sites(context, &e->predictor, &e->trial, count, sites, NULL, values, variance,
                            errors));
  RBF_TRY(rbf_evaluate(context, model, count, queries, fitted, NULL));
  /* Where the model and the nearby points disagree, one of them is that far out. */
  for (int64_t i = 0; i < count; i++)
    for (int64_t output = 0, at = i * outputs; output < outputs; output++, at++)
      errors[at] = unusable[i]
                       ? NAN
                       : hypot(e->factors[output] * sqrt((variance[i] + e->noise) * errors[at]),
                               fitted[at] - values[at]);
  return RBF_OK;
}

/* Threads that ask at once may each make one, and all but the first to finish drop theirs. */
static rbf_status estimator_of(rbf_context *context, const rbf_model *model,
                               const estimator **found) {
  _Atomic(rbf_pool *) *kept = &((rbf_model *)model)->estimator;
  if (!*kept) {
    RBF_SCOPED_POOL(pool);
    estimator *e = RBF_ZEROS(&pool, 1, estimator);
    double *factors = RBF_TAKE(&pool, model->outputs, double);
    RBF_TRY(rbf_pool_check(context, &pool));
    e->factors = factors;
    RBF_TRY(load_points(context, &pool, model, e));
    RBF_TRY(calibrate(context, &pool, model, e));
    e->pool = pool;
    if (atomic_compare_exchange_strong(kept, &(rbf_pool *){NULL}, &e->pool))
      pool = (rbf_pool){0};
  }
  *found = (const estimator *)*kept;
  return RBF_OK;
}

rbf_status rbf_uncertainty(rbf_context *context, const rbf_model *model, int64_t count,
                           const double *queries, double *errors) {
  if (!model || count < 0 || (count > 0 && (!queries || !errors)))
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "uncertainty needs a model, queries and errors");
  if (!rbf_record_find(model->contents, "values"))
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "only interpolants have an uncertainty, and this model is a network, a "
                    "surface or a least-squares polynomial");
  const estimator *e = NULL;
  RBF_TRY(estimator_of(context, model, &e));
  int64_t step = RBF_MAX(NUMBERS_AT_ONCE / (model->outputs + e->tree.dims), 256);
  for (int64_t first = 0; first < count; first += step)
    RBF_TRY(estimate(context, model, e, RBF_MIN(step, count - first),
                     queries + first * model->frame.dims, errors + first * model->outputs));
  return RBF_OK;
}
