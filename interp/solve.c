#include "interp/solve.h"

#include "interp/contents.h"
#include "interp/limits.h"
#include "interp/methods/methods.h"
#include "interp/space/repeats.h"
#include "interp/sum/skeleton.h"
#include "interp/swing.h"

#include <float.h>
#include <string.h>

/* The first four are in the order of the option's words. */
typedef enum { AUTO, DENSE, FAST, LOCAL, LEAST_SQUARES, NEIGHBORS } method;

static const char *const method_names[] = {"auto",  "dense",         "fast",
                                           "local", "least_squares", "neighbors"};

/* In kernel evaluations, of which a core does some two billion a second. */
static const double quick_cost = 3e7, bearable_cost = 1.2e11;

/* In ranges of the values. Sound exact fits to real data stay within about two; a fit that was
 * chosen can be chosen again, and is held to less. */
static const double largest_swing = 10, chosen_swing = 1;

/* Below this height, in metres, the globe's curve across a survey is lost in rounding. */
static const double globe_resolution = 0.01;

rbf_status rbf_samples_polynomial(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                                  int degree, bool strict, rbf_polynomial *polynomial) {
  const rbf_tree *tree = &samples->tree;
  const double *axes = NULL;
  int variables = tree->dims;
  if (degree > 0 && !strict)
    RBF_TRY(rbf_spanned_axes(context, pool, tree->dims, tree->count, tree->coords,
                             samples->frame.geographic && tree->dims == 3 ? globe_resolution : 0,
                             &variables, &axes));
  RBF_TRY(rbf_polynomial_create(context, pool, tree->dims, variables, axes, degree, polynomial));
  polynomial->scale = 2 / rbf_samples_diameter(samples);
  return RBF_OK;
}

rbf_status rbf_pose(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                    const rbf_recipe *recipe, bool strict, rbf_equations *equations) {
  const rbf_tree *tree = &samples->tree;
  int degree = rbf_recipe_degree(recipe);
  double smoothing = recipe->smoothing;
  *equations =
      (rbf_equations){.kernel = recipe->kernel, .count = tree->count, .coords = tree->coords};
  if (recipe->kernel.id != RBF_THIN_PLATE || degree >= 1)
    rbf_rescale_kernel(&equations->kernel, 1 / rbf_samples_diameter(samples), &smoothing);
  RBF_TRY(rbf_samples_polynomial(context, pool, samples, degree, strict, &equations->polynomial));
  if (smoothing == 0)
    return RBF_OK;
  double *each = RBF_TAKE(pool, tree->count, double);
  RBF_TRY(rbf_pool_check(context, pool));
  for (int64_t i = 0; i < tree->count; i++)
    each[i] = smoothing * (samples->variance ? samples->variance[i] : 1);
  equations->smoothing = each;
  return RBF_OK;
}

typedef struct {
  const rbf_points *points;
  rbf_samples *samples;
  const rbf_recipe *recipe;
  const rbf_options *options;
  rbf_problem problem;
  double *scales;       /* [outputs]: what the tolerance is a share of */
  bool swings, drowned; /* how earlier attempts failed */
} fitting;

static rbf_status solve_points(rbf_context *context, const rbf_points *points,
                               const rbf_recipe *recipe, const rbf_options *options,
                               rbf_model **model) {
  RBF_SCOPED_POOL(pool);
  rbf_samples samples;
  RBF_TRY(rbf_samples_prepare(context, &pool, points, &(rbf_stretch){.ratio = 1}, RBF_MERGE_REPEATS,
                              &samples));
  return rbf_solve(context, points, &samples, recipe, options, model);
}

/* Fits a column to the points that it has, and gives it the fitted values at the rest. A fit to all
 * points is then that same function. */
static rbf_status complete_column(rbf_context *context, const fitting *f, double *values,
                                  int64_t lacking) {
  const rbf_tree *tree = &f->samples->tree;
  int64_t dims = tree->dims, known = tree->count - lacking;
  RBF_SCOPED_POOL(pool);
  /* The known points come first in each array, and the lacking ones after them. */
  rbf_points own = {known,
                    tree->dims,
                    1,
                    .coords = RBF_TAKE(&pool, tree->count * dims, double),
                    .values = RBF_TAKE(&pool, tree->count, double),
                    .smoothing = RBF_TAKE(&pool, tree->count, double)};
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int64_t i = 0, front = 0, back = known; i < tree->count; i++) {
    int64_t to = isnan(values[i]) ? back++ : front++;
    memcpy(own.coords + to * dims, tree->coords + i * dims, dims * sizeof *own.coords);
    own.values[to] = values[i];
    own.smoothing[to] = f->samples->variance ? f->samples->variance[i] : 1;
  }
  rbf_model *model = NULL;
  RBF_TRY(solve_points(context, &own, f->recipe, f->options, &model));
  rbf_status status =
      rbf_evaluate(context, model, lacking, own.coords + known * dims, own.values + known, NULL);
  rbf_model_free(model);
  for (int64_t i = 0, back = known; status == RBF_OK && i < tree->count; i++)
    if (isnan(values[i]))
      values[i] = own.values[back++];
  return status;
}

static rbf_status complete_columns(rbf_context *context, const fitting *f, method how) {
  int64_t count = f->problem.equations.count;
  for (int64_t output = 0; f->samples->incomplete && output < f->problem.outputs; output++) {
    double *values = f->problem.values + output * count;
    int64_t lacking = rbf_count_lacking(count, values);
    bool dense_completes =
        how == DENSE && 2 * lacking <= count && count > 8L * f->problem.equations.polynomial.terms;
    if (lacking > 0 && !dense_completes)
      RBF_TRY(complete_column(context, f, values, lacking));
  }
  return RBF_OK;
}

static rbf_status judge(rbf_context *context, const fitting *f, method how,
                        const rbf_outcome *outcome, rbf_record *report) {
  double largest = 0, share = 0;
  bool within = true;
  for (int64_t output = 0; output < f->problem.outputs; output++) {
    largest = rbf_worse(largest, outcome->residuals[output]);
    share = fmax(share, outcome->residuals[output] / f->scales[output]);
    within &= outcome->residuals[output] <= f->problem.allowed[output];
  }
  rbf_kernel_traits traits = rbf_kernel_describe(&f->recipe->kernel);
  rbf_record_put_text(report, "method", method_names[how]);
  if (how == NEIGHBORS)
    return RBF_OK;
  if (outcome->iterations)
    rbf_record_put_integer(report, "iterations", outcome->iterations);
  rbf_record_put_real(report, "max_residual", largest);
  rbf_record_put_real(report, "relative_residual", share);
  if (outcome->largest_misfit > 0) {
    double count = (double)(f->problem.equations.count * f->problem.outputs);
    rbf_record_put_real(report, "max_misfit", outcome->largest_misfit);
    rbf_record_put_real(report, "rms_misfit", sqrt(outcome->square_misfits / count));
  }
  if (how == LEAST_SQUARES)
    rbf_record_append(report, "notices",
                      "%s is a polynomial and cannot pass through general data: this is the "
                      "least-squares fit, with residuals up to %.6g",
                      traits.name, largest);
  if (within || how == LEAST_SQUARES)
    return RBF_OK;
  rbf_set_message(context,
                  "the %s solve leaves a residual of %.2g of the values' range, and the tolerance "
                  "is %.2g: rounding error swamps %s on these points; %s",
                  method_names[how], share, f->options->tolerance.number, traits.name,
                  traits.scaling == 0 ? "raise or leave out --epsilon, or add --smoothing auto"
                                      : "add --smoothing auto, or leave out --kernel and --method");
  if (!f->options->strict.number || how != DENSE || !isfinite(largest))
    return RBF_INACCURATE;
  rbf_record_append(report, "notices", "%s", context->message);
  return RBF_OK;
}

static rbf_status run_method(rbf_context *context, const fitting *f, method how,
                             rbf_record *contents, rbf_outcome *outcome) {
  switch (how) {
  case FAST:
    return rbf_solve_fast(context, &f->problem, contents, outcome);
  case LOCAL:
    return rbf_solve_local(context, &f->problem, contents, outcome);
  case LEAST_SQUARES:
    return rbf_solve_least_squares(context, &f->problem, contents, outcome);
  case NEIGHBORS:
    rbf_record_put_text(contents, "kind", "neighbors");
    rbf_record_put_integer(
        contents, "neighbors",
        RBF_MIN((int64_t)f->options->neighbors.number, f->problem.equations.count));
    rbf_record_put_integer(contents, "strict", (int64_t)f->options->strict.number);
    rbf_basis_store(&f->problem.equations, contents);
    return RBF_OK;
  default:
    return rbf_solve_dense(context, &f->problem, contents, outcome);
  }
}

static rbf_status fill_records(rbf_context *context, const fitting *f, method how,
                               rbf_record *contents, rbf_record *report) {
  const rbf_problem *problem = &f->problem;
  const rbf_equations *e = &problem->equations;
  RBF_SCOPED_POOL(pool);
  rbf_outcome outcome = {.residuals = RBF_ZEROS(&pool, problem->outputs, double)};
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(complete_columns(context, f, how));
  RBF_TRY(run_method(context, f, how, contents, &outcome));
  if (problem->limits)
    rbf_put_reals(contents, "limits", problem->outputs, RBF_LIMIT_NUMBERS, problem->limits);
  rbf_frame_store(&f->samples->frame, contents);
  rbf_put_description(contents, f->points);
  rbf_put_reals(contents, "bounds", 2, f->samples->frame.dims, f->samples->bounds);
  if (how != LEAST_SQUARES) {
    rbf_put_reals(contents, "values", problem->outputs, e->count, problem->values);
    rbf_record_put(contents,
                   &(rbf_entry){"rows", RBF_INDEX, 1, e->count, 1, problem->tree->source});
  }
  rbf_record_put_integer(report, "points", e->count);
  rbf_record_put_integer(report, "merged", f->samples->merged);
  rbf_record_put_integer(report, "missing", f->samples->missing);
  RBF_TRY(rbf_recipe_report(context, f->recipe, f->samples->frame.dims,
                            how == LOCAL ? "local" : NULL, report));
  return judge(context, f, how, &outcome, report);
}

static rbf_status attempt(rbf_context *context, fitting *f, method how, rbf_model **model) {
  rbf_record *contents = rbf_record_create(), *report = rbf_record_create();
  rbf_status status = fill_records(context, f, how, contents, report);
  if (status != RBF_OK) {
    rbf_record_free(contents);
    rbf_record_free(report);
    return status;
  }
  RBF_TRY(rbf_model_from_records(context, contents, report, model));
  /* A global fit that drowned in rounding error hints at a wild function, which patches would only
   * half hide. */
  bool suspect = f->drowned && how == LOCAL;
  double reach = f->recipe->kernel_is_open || suspect ? chosen_swing : largest_swing;
  status = f->options->strict.number ? RBF_OK
                                     : rbf_check_swing(context, f->samples, *model, reach, suspect);
  f->swings = status == RBF_INACCURATE;
  if (status != RBF_OK) {
    rbf_model_free(*model);
    *model = NULL;
  }
  return status;
}

typedef struct {
  const double *smoothing;
  int32_t pair[2];
} repeat_search;

/* Smoothing lets points share a position, if at most one of them is without it. */
static void note_repeat(void *data, int64_t count, const int32_t *positions) {
  repeat_search *search = data;
  for (int64_t k = 0, exact = -1; k < count; k++) {
    if (search->smoothing && search->smoothing[positions[k]] != 0)
      continue;
    if (exact >= 0)
      search->pair[0] = positions[exact], search->pair[1] = positions[k];
    exact = k;
  }
}

/* What `strict` refuses and the default mends. */
static rbf_status refuse_degenerate(rbf_context *context, const rbf_problem *problem) {
  RBF_SCOPED_POOL(pool);
  const rbf_equations *e = &problem->equations;
  for (int64_t i = 0; i < problem->outputs * e->count; i++)
    if (!isfinite(problem->values[i]))
      return RBF_FAIL(context, RBF_BAD_DATA, "point %d has a value that is not finite",
                      problem->tree->source[i % e->count] + 1);
  rbf_anchors anchors;
  RBF_TRY(rbf_choose_anchors(context, &pool, e, &anchors));
  if (anchors.count < e->polynomial.terms)
    return RBF_FAIL(context, RBF_SINGULAR,
                    "the matrix is singular: the points fix only %d of the polynomial's %d terms, "
                    "as when they lie on a line or plane",
                    anchors.count, e->polynomial.terms);
  repeat_search search = {e->smoothing, {-1, -1}};
  RBF_TRY(rbf_visit_repeats(context, problem->tree, 0, note_repeat, &search));
  if (search.pair[0] >= 0)
    return RBF_FAIL(context, RBF_SINGULAR, "the matrix is singular: points %d and %d coincide",
                    problem->tree->source[search.pair[0]] + 1,
                    problem->tree->source[search.pair[1]] + 1);
  return RBF_OK;
}

static bool fits_in_memory(rbf_context *context, double bytes) {
  return rbf_require_memory(context, bytes, "") == RBF_OK;
}

/* The methods to try, in order, ended by AUTO. */
static void plan_methods(rbf_context *context, const fitting *f, method *plan) {
  const rbf_problem *problem = &f->problem;
  bool strict = f->options->strict.number;
  if (rbf_kernel_describe(&f->recipe->kernel).matrix == RBF_LOW_RANK)
    *plan = LEAST_SQUARES;
  else
    *plan = f->options->neighbors.text ? NEIGHBORS : (method)f->options->method.number;
  if (*plan != AUTO)
    return;
  double dense = rbf_dense_cost(problem), fast = rbf_fast_cost(problem);
  /* Patches match the global fit on held-out data, so where no one asked for that very function
   * they take over as soon as it is no longer quick. */
  double patience = strict ? INFINITY : f->recipe->kernel_is_open ? quick_cost : bearable_cost;
  if (problem->tree->dims > 3)
    patience = fmax(patience, bearable_cost / 10);
  bool multipole = rbf_skeleton_suits(&problem->equations.kernel, problem->tree->dims);
  if (fast < dense && (fast <= patience || (multipole && !f->recipe->kernel_is_open)) &&
      fits_in_memory(context, rbf_fast_bytes(problem)))
    *plan++ = FAST;
  if (strict || (dense <= patience && fits_in_memory(context, rbf_dense_bytes(problem))))
    *plan++ = DENSE;
  if (!strict)
    *plan = LOCAL;
}

static rbf_status solve_problem(rbf_context *context, fitting *f, rbf_model **model) {
  method plan[4] = {AUTO};
  plan_methods(context, f, plan);
  const method *how = plan;
  rbf_status status = attempt(context, f, *how, model);
  while (how[1] != AUTO && !f->swings && (status == RBF_INACCURATE || status == RBF_NO_MEMORY)) {
    f->drowned = status == RBF_INACCURATE;
    status = attempt(context, f, *++how, model);
  }
  bool automatic = f->options->method.number == AUTO;
  if (status == RBF_NO_MEMORY && !automatic && *how != LOCAL)
    rbf_set_message(context, "%s; leave out --method", context->message);
  if (status == RBF_OK && *how == LOCAL && automatic && !f->recipe->kernel_is_open)
    rbf_record_append((*model)->report, "notices",
                      "one global fit %s, so this is a blend of local fits: close to that "
                      "function, but not the same",
                      how == plan ? "would take too long or too much memory"
                                  : "cannot reach the tolerance");
  return status;
}

rbf_status rbf_solve(rbf_context *context, const rbf_points *points, rbf_samples *samples,
                     const rbf_recipe *recipe, const rbf_options *options, rbf_model **model) {
  RBF_SCOPED_POOL(pool);
  bool strict = options->strict.number;
  int64_t count = samples->tree.count, outputs = samples->outputs;
  double *allowed = RBF_TAKE(&pool, outputs, double);
  double *limits =
      isfinite(recipe->overshoot) ? RBF_TAKE(&pool, outputs * RBF_LIMIT_NUMBERS, double) : NULL;
  fitting f = {points,
               samples,
               recipe,
               options,
               {.tree = &samples->tree,
                outputs,
                samples->values,
                allowed,
                options->tolerance.number,
                strict && !options->tolerance.text ? 1e-4 : 1,
                samples->spacing,
                limits},
               RBF_TAKE(&pool, outputs, double),
               false,
               false};
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int64_t output = 0; output < outputs; output++) {
    rbf_range range = rbf_value_range(count, samples->values + output * count);
    f.scales[output] = range.scale;
    if (limits)
      memcpy(limits + output * RBF_LIMIT_NUMBERS,
             (double[]){range.low, range.high, recipe->overshoot * range.scale},
             RBF_LIMIT_NUMBERS * sizeof *limits);
    /* No solve can do better than the values' own last digits. */
    allowed[output] = fmax(options->tolerance.number * range.scale,
                           16 * DBL_EPSILON * fmax(fabs(range.low), fabs(range.high)));
  }
  RBF_TRY(rbf_pose(context, &pool, samples, recipe, strict, &f.problem.equations));
  if (strict && !options->neighbors.text)
    RBF_TRY(refuse_degenerate(context, &f.problem));
  return solve_problem(context, &f, model);
}
