/* Greedy k-means++: each centre is the best of a few points drawn by their squared distance. */
#include "core/random.h"
#include "interp/network/clusters.h"

#include <math.h>
#include <string.h>

enum { NUMBERS_PER_TASK = 1 << 16 };

typedef struct {
  const rbf_nearest_loops *loops;
  const rbf_tiles *tiles;
  int64_t tasks, tiles_per_task;
  int trial_count;
  int64_t trials[RBF_MOST_TRIALS];
  double *gains;  /* [tasks][RBF_MOST_TRIALS] */
  double *totals; /* [tasks]: of the squares */
  int64_t adopted;
  int32_t label;
} seeding;

static int64_t task_end(const seeding *job, int64_t task) {
  return RBF_MIN((task + 1) * job->tiles_per_task, job->tiles->tiles);
}

static rbf_status try_trials(rbf_context *worker, void *shared, int64_t task) {
  (void)worker;
  const seeding *job = shared;
  double *gains = job->gains + task * RBF_MOST_TRIALS;
  memset(gains, 0, RBF_MOST_TRIALS * sizeof *gains);
  job->loops->try_points(job->tiles, task * job->tiles_per_task, task_end(job, task),
                         job->trial_count, job->trials, gains);
  return RBF_OK;
}

static rbf_status adopt(rbf_context *worker, void *shared, int64_t task) {
  (void)worker;
  const seeding *job = shared;
  int64_t first = task * job->tiles_per_task, end = task_end(job, task);
  job->loops->adopt_point(job->tiles, first, end, job->adopted, job->label);
  double total = 0;
  for (int64_t tile = first; tile < end; tile++)
    total += job->tiles->sums[tile];
  job->totals[task] = total;
  return RBF_OK;
}

/* The item from `first` to `end` in which *mark falls; *mark is left relative to its start. */
static int64_t locate(const double *sizes, int64_t first, int64_t end, double *mark) {
  double left = *mark;
  for (; first < end - 1 && left >= sizes[first]; first++)
    left -= sizes[first];
  *mark = left;
  return first;
}

static int64_t draw_point(const seeding *job, double mark) {
  int64_t task = locate(job->totals, 0, job->tasks, &mark);
  int64_t tile = locate(job->tiles->sums, task * job->tiles_per_task, task_end(job, task), &mark);
  int64_t point = tile * RBF_TILE, last = RBF_MIN(point + RBF_TILE, job->tiles->count) - 1;
  while (point < last && (mark -= rbf_tiles_square(job->loops, job->tiles, point)) >= 0)
    point++;
  return point;
}

static rbf_status choose_next(rbf_context *context, seeding *job, uint64_t *seed) {
  double total = 0, best = -1;
  for (int64_t task = 0; task < job->tasks; task++)
    total += job->totals[task];
  for (int i = 0; i < job->trial_count; i++)
    job->trials[i] = draw_point(job, rbf_random_share(seed) * total);
  RBF_TRY(rbf_parallel_for(context, NULL, job->tasks, try_trials, job));
  for (int i = 0; i < job->trial_count; i++) {
    double gain = 0;
    for (int64_t task = 0; task < job->tasks; task++)
      gain += job->gains[task * RBF_MOST_TRIALS + i];
    if (gain > best) {
      best = gain;
      job->adopted = job->trials[i];
    }
  }
  return RBF_OK;
}

rbf_status rbf_seed_clusters(rbf_context *context, const rbf_nearest_loops *loops,
                             const rbf_tiles *tiles, int64_t k, uint64_t seed, int32_t *chosen) {
  RBF_SCOPED_POOL(pool);
  seeding job = {.loops = loops, .tiles = tiles, .adopted = rbf_random_below(&seed, tiles->count)};
  job.trial_count = RBF_MIN(2 + (int)log((double)k), RBF_MOST_TRIALS);
  job.tiles_per_task = rbf_round_up(NUMBERS_PER_TASK / RBF_TILE / tiles->dims, 16);
  job.tasks = rbf_ceil_div(tiles->tiles, job.tiles_per_task);
  job.gains = RBF_TAKE(&pool, job.tasks * RBF_MOST_TRIALS, double);
  job.totals = RBF_TAKE(&pool, job.tasks, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  for (; job.label < k; job.label++) {
    if (job.label % 64 == 63)
      RBF_TRY(rbf_progress(context, "seeding k-means", job.label / (double)k));
    if (job.label > 0)
      RBF_TRY(choose_next(context, &job, &seed));
    RBF_TRY(rbf_parallel_for(context, NULL, job.tasks, adopt, &job));
    chosen[job.label] = (int32_t)job.adopted;
  }
  return RBF_OK;
}
