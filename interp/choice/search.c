/* A pattern search: each setting in turn moves by a step while that lowers the error, and the steps
 * then shrink. Lengths are in usual spacings, so that one start and one set of steps suit all data.
 */
#include "interp/choice/search.h"

/* The smoothing and epsilon are base-2 logarithms. The anisotropy is the logarithm of its ratio
 * times the cosine and sine of twice its azimuth. The scales' logarithms follow. */
enum {
  EXPONENT,
  SMOOTHING,
  EPSILON,
  TILT_COSINE,
  TILT_SINE,
  SCALE,
  MOST_SCALES = 16,
  SETTINGS = SCALE + MOST_SCALES
};
enum { MOST_TRIALS = 256, MOST_POINTS_FOR_FLAT_KERNELS = 1500 };

/* Rough data keep this much smoothing, which costs nothing and stops a close pair from raising a
 * spike. Smoothing that makes no odds to smooth data is dropped. */
static const double least_smoothing = -8, no_smoothing = -1000;
static const double smooth_exponent = 3;
/* As shares of the values' range. */
static const double most_overshoot = 0.05, cliff_miss = 0.2;
/* In log-likelihood. */
static const double clear_lead = 4;
/* Scores that differ by less than this, as shares of the squared range, are rounding error. */
static const double noise_floor = 1e-22;

typedef struct {
  rbf_kernel_id id;
  double at[SETTINGS], score;
} candidate;

typedef struct {
  rbf_context *context;
  rbf_status status; /* the first failure, after which nothing is scored */
  const rbf_contest *contest;
  const rbf_recipe *asked;
  const rbf_likeliest *proposal;
  double least_gain; /* the share of the score that a step must save */
  candidate best, tried[MOST_TRIALS];
  int trials;
  double *scales, anisotropy[4];

} search;

double rbf_tidy(double number) {
  if (!(fabs(number) > 1e-300 && fabs(number) < 1e300))
    return number;
  double exponent = floor(log10(fabs(number))) - 2, unit = pow(10, fabs(exponent));
  return exponent < 0 ? round(number * unit) / unit : round(number / unit) * unit;
}

rbf_trial rbf_neutral_trial(const rbf_predictor *p) {
  return (rbf_trial){rbf_power_kernel(1.5, 1 / p->spacing), 1, .smoothing = 0.02};
}

/* The recipe that a candidate stands for, but for its scales. */
static rbf_recipe recipe_of(const search *s, const candidate *c) {
  rbf_recipe r = *s->asked;
  double spacing = s->contest->predictor->spacing;
  if (c->id == RBF_POWER && isnan(r.kernel.exponent))
    r.kernel = rbf_power_kernel(c->at[EXPONENT], r.kernel.epsilon);
  else
    r.kernel.id = c->id;
  double scaling = rbf_kernel_describe(&r.kernel).scaling, unit = 1;
  if (scaling == 0 && (r.kernel_is_open || isnan(r.kernel.epsilon)))
    r.kernel.epsilon = rbf_tidy(exp2(c->at[EPSILON]) / spacing);
  /* Near 2, all but a share of a power kernel is a quadratic that the weights cancel. */
  if (scaling != 0)
    unit = pow(r.kernel.epsilon * spacing, scaling) *
           (r.kernel.id == RBF_POWER ? fabs(scaling - 2) : 1);
  if (isnan(r.smoothing))
    r.smoothing = c->at[SMOOTHING] == no_smoothing ? 0 : rbf_tidy(unit * exp2(c->at[SMOOTHING]));
  if (c->at[TILT_COSINE] != 0 || c->at[TILT_SINE] != 0) {
    r.stretch.ratio = rbf_tidy(exp2(hypot(c->at[TILT_COSINE], c->at[TILT_SINE])));
    r.stretch.azimuth =
        fmod(round(atan2(c->at[TILT_SINE], c->at[TILT_COSINE]) * 90 / M_PI) + 180, 180);
  }
  return r;
}

/* Its scales and anisotropy live in the search until the next call. */
static rbf_trial trial_of(search *s, const candidate *c) {
  const rbf_predictor *p = s->contest->predictor;
  rbf_recipe r = recipe_of(s, c);
  int terms = (int)rbf_count_terms(p->polynomial.variables, rbf_recipe_local_degree(&r));
  rbf_trial trial = {r.kernel, terms, r.smoothing, s->scales, NULL};
  rbf_rescale_kernel(&trial.kernel, 1 / p->spacing, &trial.smoothing);
  for (int axis = 0; axis < p->tree->dims; axis++)
    s->scales[axis] = axis < MOST_SCALES ? exp2(c->at[SCALE + axis]) : 1;
  if (r.anisotropy_is_open) {
    rbf_anisotropy_matrix(r.stretch.ratio, r.stretch.azimuth, s->anisotropy);
    trial.anisotropy = s->anisotropy;
  }
  return trial;
}

/* Few sites favour odd settings by chance, so it takes evidence to leave the usual ones. */
static double handicap(const search *s, const candidate *c) {
  double oddness = c->id == RBF_POWER ? pow(c->at[EXPONENT] - 1.5, 2) : 3;
  for (int k = TILT_COSINE; k < SETTINGS; k++)
    oddness += 5 * fmin(fabs(c->at[k]), 2);
  return 1 + 3 * oddness / (double)s->contest->holdout.count;
}

static void run_trial(search *s, candidate *c) {
  rbf_trial trial = trial_of(s, c);
  c->score = INFINITY;
  if (trial.terms > s->contest->predictor->polynomial.terms || s->status != RBF_OK)
    return;
  s->status = rbf_progress(s->context, "choosing", fmin(s->trials / 40.0, 0.99));
  if (s->status == RBF_OK)
    s->status = rbf_contest_score(s->context, s->contest, &trial, &c->score);
  c->score = (c->score + noise_floor) * handicap(s, c);
}

static double score_of(search *s, candidate c) {
  for (const candidate *old = s->tried; old < s->tried + s->trials; old++) {
    bool same = old->id == c.id;
    for (int k = 0; k < SETTINGS; k++)
      same &= old->at[k] == c.at[k];
    if (same)
      return old->score;
  }
  if (s->trials == MOST_TRIALS)
    return INFINITY;
  run_trial(s, &c);
  s->tried[s->trials++] = c;
  return c.score;
}

/* Takes the candidate if it lowers the score by that share. */
static bool consider(search *s, candidate c, double gain) {
  c.score = score_of(s, c);
  if (!(c.score < s->best.score * (1 - gain)))
    return false;
  s->best = c;
  return true;
}

static void walk(search *s, int setting, double step, double low, double high) {
  for (int turn = 0, moves = 0; turn < 2 && moves == 0; turn++, step = -step)
    for (;; moves++) {
      candidate c = s->best;
      c.at[setting] += step;
      if (c.at[setting] < low || c.at[setting] > high || !consider(s, c, s->least_gain))
        break;
    }
}

static bool is_smooth(const search *s) {
  return s->best.id != RBF_POWER || s->best.at[EXPONENT] >= smooth_exponent ||
         s->best.score < 1e-14;
}

static void walk_smoothing(search *s, double step) {
  if (isnan(s->asked->smoothing) && s->best.at[SMOOTHING] != no_smoothing)
    walk(s, SMOOTHING, step, is_smooth(s) ? -40 : least_smoothing, 40);
}

static void walk_shape(search *s, double fineness) {
  rbf_kernel kernel = {s->best.id, 1, 1};
  if (s->best.id == RBF_POWER && isnan(s->asked->kernel.exponent))
    walk(s, EXPONENT, 0.5 * fineness, 0.5, smooth_exponent);
  else if (rbf_kernel_describe(&kernel).scaling == 0 &&
           (s->asked->kernel_is_open || isnan(s->asked->kernel.epsilon)))
    walk(s, EPSILON, -fineness, -12, 4);
}

static void try_exact(search *s) {
  candidate c = s->best;
  c.at[SMOOTHING] = no_smoothing;
  if (isnan(s->asked->smoothing) && is_smooth(s))
    consider(s, c, -0.02);
}

static void refine(search *s, double fineness) {
  walk_smoothing(s, 3 * fineness);
  walk_shape(s, fineness);
}

/* Kernels of higher order than cubic, each searched from its own start. */
static void try_smoother_kernels(search *s) {
  static const rbf_kernel_id ids[] = {RBF_QUINTIC, RBF_MULTIQUADRIC, RBF_GAUSSIAN};
  int count = s->contest->predictor->tree->count <= MOST_POINTS_FOR_FLAT_KERNELS ? 3 : 1;
  candidate winner = s->best, start = s->best;
  for (int i = 0; i < count; i++) {
    s->best = start;
    s->best.id = ids[i];
    if (i > 0 && start.at[SMOOTHING] != no_smoothing)
      s->best.at[SMOOTHING] -= 9;
    s->best.score = score_of(s, s->best);
    walk_shape(s, 1);
    refine(s, 1);

    refine(s, 0.5);
    refine(s, 0.25);
    try_exact(s);
    if (s->best.score < 0.9 * winner.score)
      winner = s->best;
  }
  s->best = winner;
}

bool rbf_takes_likeliest(const rbf_recipe *r) {
  return r->kernel_is_open && isnan(r->smoothing) &&
         rbf_recipe_degree(&(rbf_recipe){.kernel.id = RBF_GAUSSIAN, .degree = r->degree}) == 0;
}

/* Where the data are noisy or few, held-out errors tell kernels apart poorly. The likelihood does
 * better, but sees only a sample. So it proposes, and the held-out points can refuse. `metric` has
 * the scales and anisotropy in which it was found. */
static void try_proposal(search *s, const rbf_likeliest *found, candidate metric) {
  candidate rival = s->best;
  s->best = metric;
  s->best.id = found->kernel.id;
  s->best.at[EPSILON] = log2(found->kernel.epsilon * s->contest->predictor->spacing);
  s->best.at[SMOOTHING] = found->smoothing > 0 ? log2(found->smoothing) : no_smoothing;
  s->best.score = score_of(s, s->best);
  if (!found->whole && s->best.score < 2 * rival.score) {
    s->least_gain = 0.1;
    refine(s, 0.5);
    candidate trace = s->best;
    trace.at[SMOOTHING] = log2(RBF_TRACE_OF_SMOOTHING);
    consider(s, trace, 0);
  }
  double allowance = 1.015 + 3 / (double)s->contest->holdout.count;
  if (!(s->best.score / handicap(s, &s->best) < allowance * rival.score / handicap(s, &rival)))
    s->best = rival;
}

/* On a sample, in the metric of the best candidate and against its power. */
static rbf_likeliest propose(search *s) {
  const rbf_predictor *p = s->contest->predictor;
  rbf_likeliest found = {.lead = 0};
  rbf_trial metric = trial_of(s, &s->best);
  metric.kernel = rbf_power_kernel(fmin(s->best.at[EXPONENT], 1.5), 1);
  if (s->status == RBF_OK)
    s->status = rbf_find_likeliest(s->context, p, &metric, p->tree->dims, NULL, &found);
  return found;
}

/* The likelihood's scales are those of its sample. A finer look pays only where there are many more
 * points, or few coordinates. */
static bool metric_is_settled(const search *s) {
  const rbf_tree *tree = s->contest->predictor->tree;
  return s->proposal && tree->dims > (tree->count > MOST_POINTS_FOR_FLAT_KERNELS ? 5 : 3);
}

static void walk_scales(search *s, bool geographic, double step) {
  const rbf_tree *tree = s->contest->predictor->tree;
  for (int axis = 2 + geographic;
       s->asked->scales_are_open && axis < RBF_MIN(tree->dims, MOST_SCALES); axis++)
    walk(s, SCALE + axis, 2 * step, -8, 8);
}

static bool is_tilted(const search *s) {
  return s->best.at[TILT_COSINE] != 0 || s->best.at[TILT_SINE] != 0;
}

static void walk_tilt(search *s, bool geographic, double step) {
  const rbf_tree *tree = s->contest->predictor->tree;
  /* East and north are one pair of directions only across a part of the globe. Sites on tracks
   * mostly look along them, and would take the tracks' direction for the ground's. */
  if (!s->asked->anisotropy_is_open || (s->asked->kernel_is_open && s->contest->holdout.tracks) ||
      (geographic && tree->boxes[2] < -0.1 * RBF_EARTH_RADIUS))
    return;
  walk(s, TILT_COSINE, step, -4, 4);
  walk(s, TILT_SINE, step, -4, 4);
}

static void walk_metric(search *s, bool geographic) {
  walk_scales(s, geographic, 0.5);
  walk_tilt(s, geographic, 0.5);

  refine(s, 1);
  walk_scales(s, geographic, 0.25);
  if (is_tilted(s))
    walk_tilt(s, geographic, 0.25);
}

/* A site sees only some points of a dense track, and so misses most of the conflicts between
 * tracks that a whole fit must bend to. Of settings that score alike, the smoothest is then the
 * safest. Tracks that agree give a high exponent, and are left alone.
 */
static void lean_to_smoothing(search *s) {
  double limit = 1.03 * s->best.score;
  for (candidate c = s->best; isnan(s->asked->smoothing) && !is_smooth(s); s->best = c) {
    c.at[SMOOTHING] += 1.5;
    c.score = score_of(s, c);
    if (!(c.score <= limit) || c.at[SMOOTHING] > 8)
      return;
  }
}

static void look_beyond_powers(search *s) {
  const rbf_tree *tree = s->contest->predictor->tree;
  bool few = tree->count <= MOST_POINTS_FOR_FLAT_KERNELS, open = rbf_takes_likeliest(s->asked);
  bool smooth = s->best.at[EXPONENT] >= 1.75, very_smooth = s->best.at[EXPONENT] >= 2.75;
  bool clean = s->best.at[SMOOTHING] <= least_smoothing, noisy = s->best.at[SMOOTHING] >= 0;
  candidate metric = s->proposal ? (candidate){0} : s->best;
  rbf_likeliest found = {.lead = 0};
  if (open && s->proposal)
    found = *s->proposal;
  else if (open && few && tree->count > RBF_HANDFUL && !(very_smooth && clean) && (smooth || noisy))
    found = propose(s);
  if (!open ? very_smooth || (few && smooth)
            : very_smooth && (clean || !few) && (tree->dims <= 3 || !s->proposal))
    try_smoother_kernels(s);
  /* One wild value, or a cliff, rules the likelihood and makes a spike look smooth. */
  bool wild = found.worst > cliff_miss && found.worst > 9 * found.error;
  if (found.lead > clear_lead && !wild)
    try_proposal(s, &found, metric);
}

static void run_search(search *s, bool geographic) {
  s->best = (candidate){s->asked->kernel.id, {1.5, -2, -2}, INFINITY};
  if (!isnan(s->asked->smoothing))
    s->best.at[SMOOTHING] = no_smoothing;
  s->best.score = score_of(s, s->best);
  /* The error of a flat kernel is ragged with rounding, so its epsilon is scanned first. */
  for (int power = -8; isnan(s->asked->kernel.epsilon) && power <= 0; power += 2) {
    candidate c = s->best;
    c.at[EPSILON] = power;
    consider(s, c, 0);
  }
  refine(s, 1);
  if (!metric_is_settled(s))
    walk_metric(s, geographic);
  refine(s, 0.5);
  try_exact(s);
  if (s->contest->holdout.tracks && s->best.at[EXPONENT] <= 1.5)
    lean_to_smoothing(s);
  if (s->asked->kernel_is_open)
    look_beyond_powers(s);
}

/* In ranges of the values. Ground inside the last contour lies anywhere from on it to an interval
 * beyond. */
static double overshoot_for(double error, double interval) {
  return rbf_tidy(fmin(fmin(2 * error, most_overshoot), interval > 0 ? 0.6 * interval : INFINITY));
}

void rbf_adopt_likeliest(const rbf_likeliest *likeliest, rbf_recipe *recipe, rbf_choice *choice) {
  recipe->kernel = likeliest->kernel;
  recipe->kernel.epsilon = rbf_tidy(recipe->kernel.epsilon);
  recipe->smoothing = rbf_tidy(likeliest->smoothing);
  *choice = (rbf_choice){likeliest->error, likeliest->trials};
  if (isnan(recipe->overshoot) && likeliest->worst > cliff_miss)
    recipe->overshoot = overshoot_for(choice->error, 0);
}

rbf_status rbf_search(rbf_context *context, const rbf_contest *contest, bool geographic,
                      const rbf_likeliest *proposal, rbf_recipe *recipe, double *scales,
                      rbf_choice *choice) {
  RBF_SCOPED_POOL(pool);
  const rbf_predictor *p = contest->predictor;
  search *s = RBF_ZEROS(&pool, 1, search);
  double *trial_scales = RBF_TAKE(&pool, p->tree->dims, double);

  RBF_TRY(rbf_pool_check(context, &pool));
  rbf_recipe asked = *recipe;
  s->context = context, s->contest = contest, s->asked = &asked, s->scales = trial_scales;
  s->proposal = proposal, s->least_gain = 1e-4;
  rbf_trial neutral = rbf_neutral_trial(p);
  RBF_TRY(rbf_contest_score(context, contest, &neutral, &choice->error));
  rbf_contest_level(contest);
  run_search(s, geographic);
  run_trial(s, &s->best);
  RBF_TRY(s->status);
  *recipe = recipe_of(s, &s->best);
  for (int axis = 0; axis < p->tree->dims - geographic; axis++)
    scales[axis] = trial_scales[axis < 2 ? axis : axis + geographic];
  *choice = (rbf_choice){rbf_contest_error(contest), s->trials};
  /* No held-out point can tell what happens in the middle of a lake. Smooth data keep their
   * freedom to peak between the points, unless the gaps are wide or some miss betrays a cliff. */
  bool cliff = false;
  for (int64_t i = 0; i < contest->holdout.count; i++)
    cliff |= sqrt(contest->squares[i]) > cliff_miss;
  if (isnan(recipe->overshoot) && (!is_smooth(s) || contest->holdout.wide_gaps || cliff) &&
      choice->error > 1e-7)
    recipe->overshoot = overshoot_for(choice->error, contest->holdout.interval / contest->units[0]);
  rbf_trial trial = trial_of(s, &s->best);
  return rbf_contest_error_at_nodes(context, contest, &trial, &choice->error);
}
