/* Ordering rows by place. Unlike a k-d tree's, the splits fall on multiples of the tile size, so no
 * tile straddles one, and they look at a sample, so the cost hardly grows with the dimension. */
#include "interp/network/clusters.h"

#include <math.h>

enum { SAMPLE = 16, SMALLEST_RUN = 16, PARALLEL_RUN = 8192 };

typedef struct {
  float key;
  int32_t row;
} keyed;

typedef struct {
  int64_t first, count;
} run;

typedef struct {
  int dims;
  int64_t smallest;
  const double *points;
  keyed *rows;
  run *runs, *halves;
  bool to_the_end;
} ordering;

static int widest_axis(const ordering *job, run part) {
  int dims = job->dims, widest = 0;
  double sums[dims], squares[dims];
  const double *origin = job->points + (int64_t)job->rows[part.first].row * dims;
  for (int axis = 0; axis < dims; axis++)
    sums[axis] = squares[axis] = 0;
  for (int64_t i = 0; i < SAMPLE; i++) {
    int64_t row = job->rows[part.first + (2 * i + 1) * part.count / SAMPLE / 2].row;
    for (int axis = 0; axis < dims; axis++) {
      double offset = job->points[row * dims + axis] - origin[axis];
      sums[axis] += offset;
      squares[axis] += offset * offset;
    }
  }
  for (int axis = 0; axis < dims; axis++) {
    squares[axis] -= sums[axis] * sums[axis] / SAMPLE;
    widest = squares[axis] > squares[widest] ? axis : widest;
  }
  return widest;
}

/* Moves the keys below `limit` to the front, without branches, and counts them. */
static int64_t partition(keyed *rows, int64_t count, float limit) {
  int64_t below = 0;
  for (int64_t i = 0; i < count; i++) {
    keyed moved = rows[i];
    rows[i] = rows[below];
    rows[below] = moved;
    below += moved.key < limit;
  }
  return below;
}

/* Puts the `wanted` least keys first. The rounds are limited, as a poor split only costs time. */
static void select_least(keyed *rows, int64_t count, int64_t wanted) {
  for (int round = 0; round < 64 && wanted > 0 && wanted < count; round++) {
    float a = rows[count / 4].key, b = rows[count / 2].key, c = rows[count * 3 / 4].key;
    float pivot = RBF_MAX(RBF_MIN(a, b), RBF_MIN(RBF_MAX(a, b), c));
    int64_t below = partition(rows, count, pivot);
    if (below >= wanted) {
      count = below;
      continue;
    }
    if (below == 0)
      below = partition(rows, count, nextafterf(pivot, INFINITY));
    rows += below, count -= below, wanted -= below;
  }
}

static void split(const ordering *job, run part, run *halves) {
  keyed *rows = job->rows + part.first;
  const double *column = job->points + widest_axis(job, part);
  double origin = column[(int64_t)rows[0].row * job->dims];
  for (int64_t i = 0; i < part.count; i++) {
    __builtin_prefetch(column + (int64_t)rows[RBF_MIN(i + 24, part.count - 1)].row * job->dims);
    rows[i].key = (float)(column[(int64_t)rows[i].row * job->dims] - origin);
  }
  int64_t half = rbf_round_up(part.count / 2, part.count > RBF_TILE ? RBF_TILE : SMALLEST_RUN);
  select_least(rows, part.count, half);
  halves[0] = (run){part.first, half};
  halves[1] = (run){part.first + half, part.count - half};
}

static rbf_status split_run(rbf_context *worker, void *shared, int64_t index) {
  (void)worker;
  const ordering *job = shared;
  if (!job->to_the_end) {
    split(job, job->runs[index], job->halves + 2 * index);
    return RBF_OK;
  }
  run waiting[64] = {job->runs[index]};
  for (int depth = 1; depth > 0;)
    if (waiting[--depth].count > job->smallest) {
      split(job, waiting[depth], waiting + depth);
      depth += 2;
    }
  return RBF_OK;
}

rbf_status rbf_order_by_place(rbf_context *context, int64_t count, int dims, const double *points,
                              int64_t smallest, int32_t *order) {
  RBF_SCOPED_POOL(pool);
  int64_t most_runs = 2 * count / PARALLEL_RUN + 2;
  ordering job = {.dims = dims,
                  .points = points,
                  .smallest = smallest,
                  .rows = RBF_TAKE(&pool, count, keyed),
                  .runs = RBF_TAKE(&pool, most_runs, run),
                  .halves = RBF_TAKE(&pool, most_runs, run)};
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int64_t i = 0; i < count; i++)
    job.rows[i].row = (int32_t)i;
  job.runs[0] = (run){0, count};
  for (int64_t runs = 1; !job.to_the_end; runs *= 2) {
    job.to_the_end = count / runs <= PARALLEL_RUN;
    RBF_TRY(rbf_parallel_for(context, NULL, runs, split_run, &job));
    run *spare = job.runs;
    job.runs = job.halves;
    job.halves = spare;
  }
  for (int64_t i = 0; i < count; i++)
    order[i] = job.rows[i].row;
  return RBF_OK;
}
