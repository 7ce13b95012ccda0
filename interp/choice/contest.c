#include "interp/choice/contest.h"

#include "interp/samples.h"

#include <math.h>

enum { MOST_NODES = 256 };

typedef struct {
  const rbf_contest *contest;
  const rbf_trial *trial;
} round_of;

static rbf_status fill_batch(rbf_context *worker, void *shared, int64_t index) {
  (void)worker;
  const rbf_contest *c = shared;
  int64_t first = index * RBF_BATCH;
  rbf_batch_fill(c->predictor, RBF_MIN(RBF_BATCH, c->holdout.count - first),
                 c->holdout.sites + first * c->predictor->tree->dims, c->holdout.cuts + first,
                 &c->batches[index]);
  return RBF_OK;
}

rbf_status rbf_contest_create(rbf_context *context, rbf_pool *pool, const rbf_predictor *p,
                              const rbf_holdout *holdout, rbf_contest *c) {
  int64_t count = holdout->count, batches = rbf_ceil_div(count, RBF_BATCH);
  *c = (rbf_contest){p,
                     *holdout,
                     RBF_TAKE(pool, batches, rbf_batch),
                     RBF_TAKE(pool, context->threads, rbf_forecast),
                     RBF_TAKE(pool, p->outputs, double),
                     RBF_TAKE(pool, count, double),
                     RBF_TAKE(pool, count, double),
                     RBF_TAKE(pool, count, double)};
  RBF_TRY(rbf_pool_check(context, pool));
  for (int64_t i = 0; i < batches; i++)
    c->batches[i] = rbf_batch_create(pool, p);
  for (int i = 0; i < context->threads; i++)
    c->forecasts[i] = rbf_forecast_create(pool, p);
  RBF_TRY(rbf_pool_check(context, pool));
  for (int64_t output = 0; output < p->outputs; output++)
    c->units[output] =
        fmax(rbf_range_scale(rbf_value_range(p->tree->count, p->values + output * p->tree->count)),
             1e-300);
  /* A measurement that is known to be poor is a poor judge. */
  for (int64_t i = 0; i < count; i++)
    c->weights[i] = 1 / fmax(holdout->variance[i], 1);
  return rbf_parallel_for(context, NULL, batches, fill_batch, c);
}

static rbf_status score_batch(rbf_context *worker, void *shared, int64_t index) {
  const round_of *r = shared;
  const rbf_contest *c = r->contest;
  const rbf_forecast *forecast = &c->forecasts[worker->worker];
  int64_t outputs = c->predictor->outputs, first = index * RBF_BATCH;
  RBF_DISPATCH(worker, rbf_batch_predict, c->predictor, &c->batches[index], r->trial, forecast);
  for (int64_t i = first, lane = 0; lane < RBF_BATCH && i < c->holdout.count; i++, lane++) {
    c->squares[i] = c->expected[i] = 0;
    for (int64_t output = 0; output < outputs; output++) {
      double unit = c->units[output];
      double error =
          (forecast->values[output * RBF_BATCH + lane] - c->holdout.values[i * outputs + output]) /
          unit;
      c->squares[i] += error * error / (double)outputs;
      c->expected[i] += (forecast->variance[lane] + r->trial->smoothing) *
                        (forecast->roughness[output * RBF_BATCH + lane] / unit / unit);
    }
  }
  return RBF_OK;
}

rbf_status rbf_contest_score(rbf_context *context, const rbf_contest *c, const rbf_trial *trial,
                             double *score) {
  RBF_TRY(rbf_parallel_for(context, NULL, rbf_ceil_div(c->holdout.count, RBF_BATCH), score_batch,
                           &(round_of){c, trial}));
  double sum = 0;
  for (int64_t i = 0; i < c->holdout.count; i++)
    sum += c->weights[i] * c->squares[i];
  *score = isnan(sum) ? INFINITY : sum / (double)c->holdout.count;
  return RBF_OK;
}

double rbf_contest_error(const rbf_contest *c) {
  double halves[2] = {0};
  for (int64_t i = 0; i < c->holdout.count; i++)
    halves[i % 2] += 2 * c->squares[i] / (double)c->holdout.count;
  /* On contours one half is too hard and the other too easy, by like factors. */
  return sqrt(c->holdout.interval > 0 ? sqrt(halves[0] * halves[1])
                                      : 0.5 * (halves[0] + halves[1]));
}

rbf_status rbf_contest_error_at_nodes(rbf_context *context, const rbf_contest *c,
                                      const rbf_trial *trial, double *error) {
  const rbf_holdout *h = &c->holdout;
  int64_t count = RBF_MIN(h->node_count, MOST_NODES), outputs = c->predictor->outputs;
  RBF_SCOPED_POOL(pool);
  double *variance = RBF_TAKE(&pool, count, double),
         *values = RBF_TAKE(&pool, count * outputs, double);
  double *roughness = RBF_TAKE(&pool, count * outputs, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_predict_sites(context, c->predictor, trial, count, h->nodes, NULL, values, variance,
                            roughness));
  double at_nodes = 0, at_sites = 0, squares = 0;
  for (int64_t at = 0; at < count * outputs; at++)
    at_nodes += (variance[at / outputs] + trial->smoothing) * roughness[at] /
                pow(c->units[at % outputs], 2) / (double)count;
  for (int64_t i = 0; i < h->count; i++)
    at_sites += c->expected[i], squares += c->squares[i];
  double corrected = sqrt(squares * at_nodes / at_sites);
  *error = corrected > 0 && isfinite(corrected) ? corrected : rbf_contest_error(c);
  /* Knowing only which two contours a place lies between would do about this well. */
  if (h->interval > 0)
    *error = fmin(*error, 0.25 * h->interval / c->units[0]);
  return RBF_OK;
}

void rbf_contest_level(const rbf_contest *c) {
  double mean_log = 0, mean = 0, count = (double)c->holdout.count;
  for (int64_t i = 0; i < c->holdout.count; i++) {
    mean_log += log(c->expected[i] + 1e-30) / count;
    mean += c->expected[i] / count;
  }
  /* Where most of the ground is flat, the hard sites are all that matters. */
  double usual = fmax(exp(mean_log), 0.02 * mean);
  for (int64_t i = 0; isfinite(usual) && i < c->holdout.count; i++)
    c->weights[i] /= pow(1 + c->expected[i] / usual, 0.8);
}
