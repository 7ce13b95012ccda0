#include "interp/network/layer.h"

#include <string.h>

/* A tile's units stay in the second-level cache, and a task is worth handing out. */
enum { UNITS_PER_TILE = 1 << 15, MOST_TILE_ROWS = 32, UNITS_PER_TASK = 1 << 16 };

static double *cloned(rbf_pool *pool, int64_t count, const double *source) {
  double *copy = RBF_ZEROS(pool, count, double);
  if (copy && source)
    memcpy(copy, source, count * sizeof *copy);
  return copy;
}

rbf_status rbf_network_clone(rbf_context *context, rbf_pool *pool, const rbf_network *source,
                             rbf_network *copy) {
  *copy = *source;
  copy->centers = cloned(pool, source->count * source->dims, source->centers);
  copy->scales = cloned(pool, source->count * source->dims, source->scales);
  copy->weights = cloned(pool, source->count * source->sums, source->weights);
  copy->biases = cloned(pool, source->sums, source->biases);
  return rbf_pool_check(context, pool);
}

static bool has_shared_scales(const rbf_network *network) {
  size_t size = (network->count - 1) * network->dims * sizeof(double);
  return memcmp(network->scales, network->scales + network->dims, size) == 0;
}

rbf_status rbf_layer_create(rbf_context *context, rbf_pool *pool, const rbf_network *network,
                            bool single, rbf_layer *layer) {
  rbf_kernel_id kernel = network->kernel.id;
  *layer = (rbf_layer){.kernel = network->kernel,
                       .dims = network->dims,
                       .sums = network->sums,
                       .count = network->count,
                       .blocks = rbf_panels(network->count),
                       .averages = network->averages,
                       .block_size = (2 * (int64_t)network->dims + network->sums) * RBF_PANEL};
  layer->loops =
      single ? RBF_DISPATCH(context, rbf_layer_single) : RBF_DISPATCH(context, rbf_layer_double);
  layer->shared_scales = !single && has_shared_scales(network) ? network->scales : NULL;
  layer->size = layer->blocks * layer->block_size + rbf_round_up(layer->sums, RBF_PANEL);
  layer->numbers = rbf_pool_take(pool, layer->size, layer->loops->real_size, true);
  layer->box_stride = rbf_round_up(layer->blocks, RBF_PANEL);
  bool local = kernel == RBF_GAUSSIAN || rbf_kernel_is_compact(kernel);
  local &= !layer->averages || layer->shared_scales;
  if (local && layer->dims <= RBF_MOST_CULLED_DIMS && layer->blocks > 8)
    layer->boxes =
        rbf_pool_take(pool, 3 * layer->box_stride * layer->dims, layer->loops->real_size, true);
  RBF_TRY(rbf_pool_check(context, pool));
  layer->loops->pack(layer, network);
  return RBF_OK;
}

rbf_status rbf_layer_tiles(rbf_context *context, rbf_pool *pool, const rbf_layer *layer,
                           int64_t capacity, bool with_slopes, int64_t count,
                           rbf_layer_tile **tiles) {
  size_t size = layer->loops->real_size;
  capacity = rbf_round_up(capacity, RBF_ROW_GROUP);
  int64_t units = capacity * layer->blocks * RBF_PANEL;
  *tiles = RBF_TAKE(pool, count, rbf_layer_tile);
  for (int64_t i = 0; *tiles && i < count; i++)
    (*tiles)[i] = (rbf_layer_tile){
        .capacity = capacity,
        .points = rbf_pool_take(pool, capacity * layer->dims, size, false),
        .blocks = RBF_TAKE(pool, layer->blocks, int32_t),
        .units = rbf_pool_take(pool, units, size, false),
        .slopes = with_slopes ? rbf_pool_take(pool, units, size, false) : NULL,
        .sums = rbf_pool_take(pool, capacity * layer->sums + RBF_PANEL, size, true)};
  return rbf_pool_check(context, pool);
}

void rbf_layer_forward(const rbf_layer *layer, const double *points, rbf_rows rows, int64_t first,
                       rbf_layer_tile *tile) {
  tile->rows = RBF_MIN(tile->capacity, rows.count - first);
  layer->loops->load(layer, points, rows, first, tile);
  layer->loops->activate(layer, tile);
}

typedef struct {
  const rbf_layer *layer;
  const double *points;
  rbf_rows rows, places;
  double *sums, *gradients;
  rbf_layer_tile *tiles;
  int64_t rows_per_task;
} summing;

static void write_row(const summing *job, const rbf_layer_tile *tile, int64_t row, int64_t place) {
  const rbf_layer *layer = job->layer;
  int64_t sums = layer->sums;
  if (layer->loops->real_size == sizeof(float))
    for (int64_t k = 0; k < sums; k++)
      job->sums[place * sums + k] = ((float *)tile->sums)[row * sums + k];
  else
    for (int64_t k = 0; k < sums; k++)
      job->sums[place * sums + k] = ((double *)tile->sums)[row * sums + k];
  if (job->gradients)
    layer->loops->differentiate(layer, tile, row, job->gradients + place * sums * layer->dims);
}

static rbf_status sum_rows(rbf_context *worker, void *shared, int64_t task) {
  const summing *job = shared;
  rbf_layer_tile tile = job->tiles[worker->worker];
  int64_t end = RBF_MIN((task + 1) * job->rows_per_task, job->rows.count);
  for (int64_t first = task * job->rows_per_task; first < end; first += tile.capacity) {
    rbf_layer_forward(job->layer, job->points, job->rows, first, &tile);
    job->layer->loops->combine(job->layer, &tile);
    for (int64_t i = 0; i < tile.rows; i++)
      write_row(job, &tile, i, rbf_row_at(job->places, first + i));
  }
  return RBF_OK;
}

rbf_status rbf_layer_sums(rbf_context *context, const rbf_layer *layer, const double *points,
                          rbf_rows rows, bool scatter, double *sums, double *gradients) {
  RBF_SCOPED_POOL(pool);
  int64_t capacity = (layer->boxes ? 8 : 1) * (int64_t)UNITS_PER_TILE / layer->count + 1;
  capacity = RBF_MIN(rbf_round_up(capacity, 2 * (int64_t)RBF_ROW_GROUP), MOST_TILE_ROWS);
  summing job = {layer, points, rows, scatter ? rows : (rbf_rows){0}, sums, gradients, NULL, 0};
  job.rows_per_task = rbf_round_up(UNITS_PER_TASK / layer->count + 1, capacity);
  int64_t tasks = rbf_ceil_div(rows.count, job.rows_per_task);
  RBF_TRY(rbf_layer_tiles(context, &pool, layer, capacity, gradients != NULL,
                          tasks > 1 ? context->threads : 1, &job.tiles));
  return rbf_parallel_for(context, NULL, tasks, sum_rows, &job);
}

rbf_status rbf_network_sums(rbf_context *context, const rbf_network *network, const double *points,
                            rbf_rows rows, double *sums) {
  RBF_SCOPED_POOL(pool);
  rbf_layer layer;
  RBF_TRY(rbf_layer_create(context, &pool, network, false, &layer));
  return rbf_layer_sums(context, &layer, points, rows, false, sums, NULL);
}
