#include "interp/choice/choose.h"

#include "interp/choice/search.h"
#include "interp/choice/trend.h"
#include "interp/pose.h"

#include <string.h>

enum {
  FEWEST_POINTS = 8, /* with fewer, held-out errors say nothing */
  JUDGED_COLUMNS = 8,
  FEWEST_SITES = 640,
  MOST_SITES = 8000,
  POINTS_PER_SITE = 32,
  UNIT_SITES = 256,
  FEW_POINTS_IN_SPACE = 1500
};

/* Coordinates whose extents differ by this factor may be in unlike units. */
static const double unlike_extents = 4;

/* In log-likelihood, of a smooth kernel over a power of distance. */
static const double decisive_lead = 5;

static int highest_degree(const rbf_recipe *recipe, const rbf_tree *tree) {
  bool fixed = !recipe->kernel_is_open &&
               !(recipe->kernel.id == RBF_POWER && isnan(recipe->kernel.exponent));
  if (fixed)
    return RBF_MAX(rbf_recipe_local_degree(recipe), 0);
  int degree = tree->dims <= 4 && tree->count >= 30               ? 2
               : tree->dims <= 8 && tree->count > 2L * tree->dims ? 1
                                                                  : 0;
  return RBF_MAX(degree, recipe->degree);
}

/* Many columns are judged by a few that are spread among them. */
static rbf_status judged_data(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                              rbf_predictor *p) {
  int64_t count = samples->tree.count, columns = RBF_MIN(samples->outputs, JUDGED_COLUMNS);
  *p = (rbf_predictor){
      &samples->tree,      columns, samples->values, samples->variance, .spacing = samples->spacing,
      samples->tree.source};
  if (columns < samples->outputs) {
    double *few = RBF_TAKE(pool, columns * count, double);
    RBF_TRY(rbf_pool_check(context, pool));
    for (int64_t c = 0; c < columns; c++)
      memcpy(few + c * count, samples->values + c * samples->outputs / columns * count,
             count * sizeof *few);
    p->values = few;
  }
  return RBF_OK;
}

static rbf_status make_predictor(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                                 int degree, rbf_predictor *p) {
  RBF_TRY(judged_data(context, pool, samples, p));
  RBF_TRY(rbf_samples_polynomial(context, pool, samples, degree, false, &p->polynomial));
  return rbf_predictor_prepare(context, pool, p);
}

/* The error at a fixed choice of input rows, each left out alone, so that frames can be compared.
 */
static rbf_status score_frame(rbf_context *context, const rbf_points *points,
                              const rbf_samples *reference, const rbf_samples *samples,
                              double *score) {
  RBF_SCOPED_POOL(pool);
  rbf_predictor predictor;
  RBF_TRY(make_predictor(context, &pool, samples, 0, &predictor));
  rbf_holdout holdout =
      rbf_holdout_create(&pool, &predictor, RBF_MIN(UNIT_SITES, reference->tree.count));
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int64_t i = 0; i < holdout.count; i++) {
    int64_t row = reference->tree.source[i * reference->tree.count / holdout.count];
    double *site = holdout.sites + i * samples->tree.dims, square;
    int32_t position = 0;
    rbf_frame_apply(&samples->frame, 1, points->coords + row * points->dims, site);
    rbf_tree_nearest(&samples->tree, site, 0, 1, &position, &square);
    rbf_holdout_take(&predictor, &holdout, i, position, 0);
  }
  rbf_contest contest;
  rbf_trial trial = rbf_neutral_trial(&predictor);
  RBF_TRY(rbf_contest_create(context, &pool, &predictor, &holdout, &contest));
  return rbf_contest_score(context, &contest, &trial, score);
}

/* Whether the first two coordinates may well be those of a map. */
static bool has_plan(const rbf_samples *samples) {
  const double *low = samples->tree.boxes, *high = low + samples->tree.dims;
  double first = high[0] - low[0], second = high[1] - low[1];
  return samples->frame.geographic ||
         (first < unlike_extents * second && second < unlike_extents * first);
}

/* Scales that give each coordinate the first one's extent; the first two stay alike if they nearly
 * are. False when that changes little. */
static bool even_scales(const rbf_samples *samples, double *scales) {
  int dims = samples->frame.dims, geographic = samples->frame.geographic,
      inner = samples->tree.dims;
  const double *box = samples->tree.boxes;
  double first = box[inner] - box[0], second = box[inner + 1] - box[1];
  bool paired = has_plan(samples), changed = false;
  for (int axis = 0; axis < dims; axis++) {
    double extent = box[inner + axis + geographic] - box[axis + geographic];
    double scale = (paired ? fmax(first, second) : first) / extent;
    scales[axis] = (axis < 2 && paired) || !(scale > 1e-20 && scale < 1e20) ? 1 : rbf_tidy(scale);
    changed |= scales[axis] > unlike_extents || scales[axis] < 1 / unlike_extents;
  }
  return changed;
}

/* Replaces the samples with rescaled ones, in the pool, if those predict clearly better. Otherwise
 * the scales are all 1. */
static rbf_status choose_units(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                               const rbf_recipe *recipe, rbf_samples *samples, double *scales) {
  if (recipe->scales_are_open && even_scales(samples, scales)) {
    rbf_stretch stretch = {recipe->stretch.ratio, recipe->stretch.azimuth, scales};
    rbf_samples even;
    double as_given = 0, evened = 0;
    RBF_TRY(rbf_samples_prepare(context, pool, points, &stretch, RBF_MERGE_REPEATS, &even));
    RBF_TRY(score_frame(context, points, samples, samples, &as_given));
    RBF_TRY(score_frame(context, points, samples, &even, &evened));
    if (evened < 0.8 * as_given) {
      *samples = even;
      return RBF_OK;
    }
  }
  for (int axis = 0; axis < points->dims; axis++)
    scales[axis] = 1;
  return RBF_OK;
}

/* The first `tied` inner axes keep their scale. `scales` is [dims + 1]. */
static rbf_status find_likeliest(rbf_context *context, const rbf_samples *samples, int tied,
                                 double *scales, rbf_likeliest *found) {
  RBF_SCOPED_POOL(pool);
  int dims = samples->frame.dims, geographic = samples->frame.geographic;
  rbf_predictor data;
  RBF_TRY(judged_data(context, &pool, samples, &data));
  /* A line or plane in space says nothing of the scale across it. */
  if (tied < dims && dims <= 3 && !geographic) {
    RBF_TRY(rbf_samples_polynomial(context, &pool, samples, 1, false, &data.polynomial));
    if (data.polynomial.variables < dims)
      return RBF_OK;
  }
  RBF_TRY(rbf_find_likeliest(context, &data, &(rbf_trial){.kernel = rbf_power_kernel(1.5, 1)}, tied,
                             scales, found));
  for (int axis = 0; found->kernel.epsilon > 0 && axis < dims; axis++) {
    scales[axis] = rbf_tidy(scales[axis + geographic]);
    /* --scales could not state it. */
    if (!(scales[axis] > 1e-25 && scales[axis] < 1e25))
      found->kernel.epsilon = NAN;
  }
  return RBF_OK;
}

/* From three coordinates up the likelihood sets the scales, but for a large cloud of like extents.
 * In fewer it has the first word on a handful of points, and counts only if that is decisive. */
static rbf_status consult_likelihood(rbf_context *context, const rbf_samples *samples,
                                     const rbf_recipe *recipe, double *scales,
                                     rbf_likeliest *found) {
  int dims = samples->frame.dims, geographic = samples->frame.geographic;
  bool many = samples->tree.count > FEW_POINTS_IN_SPACE;
  *found = (rbf_likeliest){.kernel.epsilon = NAN};
  if (recipe->stretch.ratio != 1 || recipe->stretch.scales)
    return RBF_OK;
  if (dims < 3 && samples->tree.count <= RBF_HANDFUL && rbf_takes_likeliest(recipe)) {
    bool apart = recipe->scales_are_open && recipe->anisotropy_is_open;
    RBF_TRY(find_likeliest(context, samples, apart ? 1 : samples->tree.dims, scales, found));
    if (!(found->lead > decisive_lead))
      found->kernel.epsilon = NAN;
  }
  if (dims < 3 || !recipe->scales_are_open || (dims == 3 && many && !even_scales(samples, scales)))
    return RBF_OK;
  int tied = geographic ? 3 : dims == 3 && many && has_plan(samples) ? 2 : 1;
  return find_likeliest(context, samples, tied, scales, found);
}

/* Held-out points say little of the whole fit if they are few, or have many coordinates. */
static bool needs_no_contest(const rbf_samples *samples, const rbf_likeliest *found) {
  return found->whole && (samples->frame.dims > 3 ||
                          (samples->tree.count <= RBF_HANDFUL && found->lead > decisive_lead));
}

static void assume_defaults(const rbf_samples *samples, rbf_recipe *recipe) {
  if (recipe->kernel.id == RBF_POWER && isnan(recipe->kernel.exponent))
    recipe->kernel.id = RBF_THIN_PLATE;
  if (isnan(recipe->kernel.epsilon))
    recipe->kernel.epsilon = rbf_tidy(1 / rbf_samples_diameter(samples));
  if (isnan(recipe->smoothing))
    recipe->smoothing = 0;
}

/* A kernel whose polynomial holds the data is exact, where a smooth one would only come close. */
static rbf_status take_exact_trend(rbf_context *context, const rbf_samples *samples,
                                   rbf_recipe *recipe, bool *taken) {
  int degree = 0;
  if (rbf_takes_likeliest(recipe))
    RBF_TRY(rbf_exact_trend(context, samples, &degree));
  rbf_recipe exact = *recipe;
  exact.kernel = rbf_power_kernel(degree == 1 ? 2 : 5, recipe->kernel.epsilon);
  exact.smoothing = 0;
  *taken = degree > 0 && rbf_recipe_degree(&exact) >= degree;
  if (*taken)
    *recipe = exact;
  return RBF_OK;
}

static void keep_scales(int dims, const double *scales, rbf_recipe *recipe) {
  for (int axis = 0; recipe->scales_are_open && axis < dims; axis++)
    if (scales[axis] != 1)
      recipe->stretch.scales = scales;
}

static rbf_status open_contest(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                               const rbf_predictor *predictor, rbf_contest *contest) {
  rbf_holdout holdout;
  int64_t sites = RBF_MIN(RBF_MAX(samples->tree.count / POINTS_PER_SITE, FEWEST_SITES), MOST_SITES);
  RBF_TRY(rbf_hold_out(context, pool, predictor, &samples->frame, samples->bounds, sites, 1.5,
                       &holdout));
  return rbf_contest_create(context, pool, predictor, &holdout, contest);
}

rbf_status rbf_choose(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                      const rbf_samples *given, rbf_recipe *recipe, rbf_choice *choice) {
  *choice = (rbf_choice){NAN, 0};
  /* These kernels are indefinite, and erratic between the points, once their flat end comes into
   * play. Reaching across all the data, they are as sound as any. */
  if (isnan(recipe->kernel.epsilon) &&
      rbf_kernel_describe(&recipe->kernel).matrix == RBF_INDEFINITE)
    recipe->kernel.epsilon = rbf_tidy(0.5 / rbf_samples_diameter(given));
  if (!rbf_recipe_is_open(recipe))
    return RBF_OK;
  if (given->tree.count < FEWEST_POINTS || !(given->spacing > 0)) {
    assume_defaults(given, recipe);
    return RBF_OK;
  }
  bool exact;
  RBF_TRY(take_exact_trend(context, given, recipe, &exact));
  if (exact) {
    choice->error = 0;
    return RBF_OK;
  }
  RBF_SCOPED_POOL(scratch);
  rbf_samples samples = *given;
  double *scales = RBF_TAKE(pool, 2L * points->dims + 1, double),
         *changes = scales + points->dims + 1;
  RBF_TRY(rbf_pool_check(context, pool));
  rbf_likeliest likeliest;
  RBF_TRY(consult_likelihood(context, given, recipe, scales, &likeliest));
  bool scaled = likeliest.kernel.epsilon > 0;
  if (scaled && rbf_takes_likeliest(recipe) && needs_no_contest(given, &likeliest)) {
    keep_scales(points->dims, scales, recipe);
    rbf_adopt_likeliest(&likeliest, recipe, choice);
    return RBF_OK;
  }
  if (scaled)
    RBF_TRY(rbf_samples_prepare(context, &scratch, points, &(rbf_stretch){1, 0, scales},
                                RBF_MERGE_REPEATS, &samples));
  else
    RBF_TRY(choose_units(context, &scratch, points, recipe, &samples, scales));
  rbf_contest contest;
  rbf_predictor predictor;
  RBF_TRY(make_predictor(context, &scratch, &samples, highest_degree(recipe, &samples.tree),
                         &predictor));
  RBF_TRY(open_contest(context, &scratch, &samples, &predictor, &contest));
  RBF_TRY(rbf_search(context, &contest, points->geographic, scaled ? &likeliest : NULL, recipe,
                     changes, choice));
  for (int axis = 0; axis < points->dims; axis++)
    scales[axis] = rbf_tidy(scales[axis] * changes[axis]);
  keep_scales(points->dims, scales, recipe);
  return RBF_OK;
}

bool rbf_choose_safer(const rbf_recipe *asked, double spacing, rbf_recipe *r) {
  double scaling = rbf_kernel_describe(&r->kernel).scaling, reach = r->kernel.epsilon * spacing;
  if (scaling == 0 && asked->kernel_is_open && isnan(asked->smoothing) &&
      r->smoothing < 100 * RBF_TRACE_OF_SMOOTHING) {
    r->smoothing = rbf_tidy(fmax(30 * r->smoothing, RBF_TRACE_OF_SMOOTHING));
    return true;
  }
  if (scaling == 0 && (asked->kernel_is_open || isnan(asked->kernel.epsilon)) &&
      reach < (asked->kernel_is_open ? 0.5 : 1000)) {
    r->kernel.epsilon = rbf_tidy(1.5 * r->kernel.epsilon);
    return spacing > 0;
  }
  if (asked->kernel_is_open && scaling != 1) {
    double exponent = scaling == 0 || scaling > 3 ? 3 : scaling > 1.5 ? 1.5 : 1;
    r->kernel = rbf_power_kernel(exponent, 1);
    if (isnan(asked->smoothing))
      r->smoothing = exponent < 3 ? rbf_tidy(0.02 * pow(spacing, exponent)) : 0;
    return true;
  }
  double unit = scaling == 0 ? 1 : pow(reach, scaling);
  if (!isnan(asked->smoothing) || !(r->smoothing < unit))
    return false;
  r->smoothing = rbf_tidy(fmax(30 * r->smoothing, 1e-4 * unit));
  return true;
}
