#include "interp/terrain/piece.h"

#include <rbfkit/fit.h>

#include <string.h>

/* Numbers in a band, which bounds the memory that evaluation takes. */
enum { BAND_NUMBERS = 1 << 21, NODES_A_TASK = 8192, TRANSPOSED_RUN = 64 };

static bool have_same_gaps(const rbf_points *points, int a, int b) {
  for (const double *row = points->values; row < points->values + points->count * points->outputs;
       row += points->outputs)
    if (!isfinite(row[a]) != !isfinite(row[b]))
      return false;
  return true;
}

static rbf_status fit_steps(rbf_context *context, const rbf_points *points, int count,
                            const rbf_options *options, rbf_group *group) {
  RBF_SCOPED_POOL(pool);
  rbf_points chosen = *points;
  if (count < points->outputs) {
    chosen.outputs = count;
    chosen.value_names = NULL;
    chosen.values = RBF_TAKE(&pool, points->count * count, double);
    RBF_TRY(rbf_pool_check(context, &pool));
    bool any = false;
    for (int64_t row = 0; row < points->count; row++) {
      for (int k = 0; k < count; k++)
        chosen.values[row * count + k] = points->values[row * points->outputs + group->steps[k]];
      any |= isfinite(chosen.values[row * count]) != 0;
    }
    if (!any)
      return RBF_OK;
  }
  return rbf_fit(context, &chosen, options, (rbf_model **)&group->model);
}

static rbf_status fit_groups(rbf_context *context, const rbf_points *points,
                             const rbf_options *options, rbf_piece *piece) {
  int outputs = points->outputs, *steps = RBF_TAKE(&piece->pool, outputs, int);
  bool *taken = RBF_ZEROS(&piece->pool, outputs, bool);
  uint64_t *gaps = RBF_ZEROS(&piece->pool, outputs, uint64_t);
  piece->groups = RBF_ZEROS(&piece->pool, outputs, rbf_group);
  RBF_TRY(rbf_pool_check(context, &piece->pool));
  for (int64_t row = 0; outputs > 1 && row < points->count; row++)
    for (int k = 0; k < outputs; k++)
      if (!isfinite(points->values[row * outputs + k]))
        gaps[k] += 1 + (uint64_t)(row * row);
  for (int first = 0; first < outputs; first++) {
    if (taken[first])
      continue;
    int count = 0;
    for (int k = first; k < outputs; k++)
      if (!taken[k] && gaps[k] == gaps[first] && (!gaps[k] || have_same_gaps(points, first, k)))
        taken[steps[count++] = k] = true;
    rbf_group *group = &piece->groups[piece->count++];
    group->steps = count < outputs ? steps : NULL;
    RBF_TRY(fit_steps(context, points, count, options, group));
    steps += count;
  }
  return RBF_OK;
}

rbf_status rbf_piece_fit(rbf_context *context, const rbf_points *points, const rbf_breaks *breaks,
                         const rbf_options *options, rbf_piece *piece) {
  RBF_SCOPED_POOL(pool);
  *piece = (rbf_piece){0};
  rbf_points lifted = *points;
  if (breaks) {
    lifted.dims = 3;
    lifted.coord_names = NULL;
    lifted.coords = RBF_TAKE(&pool, 3 * points->count, double);
    RBF_TRY(rbf_pool_check(context, &pool));
    RBF_TRY(rbf_breaks_lift(context, breaks, points->count, points->coords, lifted.coords));
  }
  return fit_groups(context, &lifted, options, piece);
}

void rbf_piece_free(rbf_piece *piece) {
  for (int i = 0; i < piece->count; i++)
    rbf_model_free((rbf_model *)piece->groups[i].model);
  rbf_pool_release(&piece->pool);
  *piece = (rbf_piece){0};
}

const rbf_record *rbf_piece_report(const rbf_piece *piece) {
  for (int i = 0; i < piece->count; i++)
    if (piece->groups[i].model)
      return rbf_model_report(piece->groups[i].model);
  return NULL;
}

typedef struct {
  const rbf_plan *plan;
  const rbf_group *group;
  rbf_window window;
  int64_t nodes, count; /* in the window, and of those covered */
  bool *covered;        /* [nodes]; NULL when all are */
  int32_t *homes;       /* [count]: each query's node; NULL likewise */
  double *positions, *queries, *values, *errors, *gradients, *planes;
} band;

static rbf_status place_row(rbf_context *worker, void *shared, int64_t row) {
  (void)worker;
  const band *job = shared;
  const rbf_plan *plan = job->plan;
  int64_t first = row * job->window.nx;
  double *position = job->positions + 2 * first;
  double y = rbf_node_y(&plan->geometry, job->window.row + row);
  if (plan->geometry.geographic)
    y = fmin(fmax(y, -90), 90);
  for (int64_t column = 0; column < job->window.nx; column++, position += 2) {
    position[0] = rbf_node_x(&plan->geometry, job->window.column + column);
    position[1] = y;
    if (job->covered)
      job->covered[first + column] = rbf_coverage_has(&plan->coverage, position);
  }
  return RBF_OK;
}

static rbf_status list_queries(rbf_context *context, band *job) {
  RBF_TRY(rbf_parallel_for(context, NULL, job->window.ny, place_row, job));
  job->count = job->covered ? 0 : job->nodes;
  for (int64_t node = 0; job->covered && node < job->nodes; node++)
    if (job->covered[node]) {
      memmove(job->positions + 2 * job->count, job->positions + 2 * node, 2 * sizeof(double));
      job->homes[job->count++] = (int32_t)node;
    }
  if (!job->plan->breaks)
    return RBF_OK;
  return rbf_breaks_lift(context, job->plan->breaks, job->count, job->positions, job->queries);
}

/* Moves queries `first` to `end` of a result [count][outputs][width] into one layer's planes. */
static void spread(const band *job, int64_t first, int64_t end, const double *result, int64_t width,
                   int64_t layer) {
  int64_t outputs = rbf_model_outputs(job->group->model);
  for (int64_t k = 0; k < outputs; k++) {
    int64_t step = job->group->steps ? job->group->steps[k] : k;
    double *plane = job->planes + (layer * job->plan->steps + step) * job->nodes;
    for (int64_t i = first; i < end; i++)
      plane[job->homes ? job->homes[i] : i] = result[(i * outputs + k) * width];
  }
}

static void flatten_gradients(const band *job, int64_t i) {
  int64_t outputs = rbf_model_outputs(job->group->model);
  double lift[2];
  rbf_breaks_gradient(job->plan->breaks, job->queries + 3 * i, lift);
  for (int64_t at = 3 * i * outputs; at < 3 * (i + 1) * outputs; at += 3)
    for (int axis = 0; axis < 2; axis++)
      job->gradients[at + axis] += job->gradients[at + 2] * lift[axis];
}

static rbf_status spread_results(rbf_context *worker, void *shared, int64_t task) {
  (void)worker;
  const band *job = shared;
  const rbf_plan *plan = job->plan;
  int64_t last = RBF_MIN((task + 1) * NODES_A_TASK, job->count);
  for (int64_t first = task * NODES_A_TASK; first < last; first += TRANSPOSED_RUN) {
    int64_t end = RBF_MIN(first + TRANSPOSED_RUN, last);
    spread(job, first, end, job->values, 1, 0);
    if (plan->uncertainty)
      spread(job, first, end, job->errors, 1, 1);
    for (int64_t i = first; plan->gradient && plan->breaks && i < end; i++)
      flatten_gradients(job, i);
    for (int axis = 0; plan->gradient && axis < 2; axis++)
      spread(job, first, end, job->gradients + axis, plan->breaks ? 3 : 2,
             1 + plan->uncertainty + axis);
  }
  return RBF_OK;
}

static rbf_status draw_band(rbf_context *context, const rbf_piece *piece, band *job) {
  RBF_TRY(list_queries(context, job));
  if (job->count < job->nodes || piece->count > 1)
    for (int64_t i = 0; i < job->nodes * rbf_plan_planes(job->plan); i++)
      job->planes[i] = NAN;
  for (job->group = piece->groups; job->group < piece->groups + piece->count; job->group++) {
    const rbf_model *model = job->group->model;
    if (!model)
      continue;
    RBF_TRY(rbf_evaluate(context, model, job->count, job->queries, job->values, job->gradients));
    if (job->errors)
      return RBF_FAIL(context, RBF_BAD_ARGUMENT, "this build cannot estimate uncertainty");
    if (job->values != job->planes)
      RBF_TRY(rbf_parallel_for(context, NULL, rbf_ceil_div(job->count, NODES_A_TASK),
                               spread_results, job));
  }
  return RBF_OK;
}

static rbf_status reserve_band(rbf_context *context, rbf_pool *pool, int64_t nodes, band *job) {
  const rbf_plan *plan = job->plan;
  bool total = rbf_coverage_is_total(&plan->coverage);
  int64_t results = nodes * plan->steps, dims = plan->breaks ? 3 : 2;
  job->covered = total ? NULL : RBF_TAKE(pool, nodes, bool);
  job->homes = total ? NULL : RBF_TAKE(pool, nodes, int32_t);
  job->positions = RBF_TAKE(pool, 2 * nodes, double);
  job->queries = plan->breaks ? RBF_TAKE(pool, 3 * nodes, double) : job->positions;
  job->planes = RBF_TAKE(pool, nodes * rbf_plan_planes(plan), double);
  job->values = total && rbf_plan_planes(plan) == 1 ? job->planes : RBF_TAKE(pool, results, double);
  job->errors = plan->uncertainty ? RBF_TAKE(pool, results, double) : NULL;
  job->gradients = plan->gradient ? RBF_TAKE(pool, results * dims, double) : NULL;
  return rbf_pool_check(context, pool);
}

rbf_status rbf_piece_draw(rbf_context *context, const rbf_plan *plan, const rbf_piece *piece,
                          const rbf_window *window, const rbf_receiver *receiver) {
  RBF_SCOPED_POOL(pool);
  int64_t most_rows = RBF_MAX(BAND_NUMBERS / (window->nx * rbf_plan_planes(plan)), 1);
  int64_t rows = rbf_ceil_div(window->ny, rbf_ceil_div(window->ny, most_rows));
  band job = {.plan = plan, .window = *window};
  RBF_TRY(reserve_band(context, &pool, rows * window->nx, &job));
  for (int64_t done = 0; done < window->ny; done += rows) {
    job.window.row = window->row + done;
    job.window.ny = RBF_MIN(rows, window->ny - done);
    job.nodes = job.window.nx * job.window.ny;
    RBF_TRY(draw_band(context, piece, &job));
    rbf_block block = {job.window, job.planes, window->nx, job.nodes};
    RBF_TRY(receiver->take(context, receiver->user, &block));
  }
  return RBF_OK;
}
