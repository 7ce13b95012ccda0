#include "interp/network/schedule.h"

static double given_or(rbf_setting setting, double fallback) {
  return isnan(setting.number) ? fallback : setting.number;
}

static void plan_plain_descent(const rbf_training *job, rbf_schedule *schedule) {
  float rate = (float)given_or(job->options->learning_rate, 0.1);
  schedule->steps_per_epoch = 1;
  schedule->epochs = (int64_t)given_or(job->options->epochs, 1000);
  schedule->rates = (rbf_step){.plain = true,
                               .gain = 2 / (float)job->samples.outputs,
                               .center = rate,
                               .scale = rate,
                               .weight = rate,
                               .bias = rate};
}

/* Small tables get more epochs than large ones, as theirs have few steps. */
static void plan_length(const rbf_training *job, rbf_schedule *schedule) {
  const rbf_samples *samples = &job->samples;
  double rows = (double)samples->count, batch = fmin(fmax(rows / 128, 32), 4096);
  double epochs = samples->labels ? 60 : 200;
  schedule->steps_per_epoch = (int64_t)fmax(rows / batch, 1);
  epochs = fmax(epochs * fmin(1, sqrt(20000 / rows)), 10);
  schedule->epochs = (int64_t)given_or(job->options->epochs, epochs);
}

/* Softmax weights must grow some twenty times larger than those of a standardised target. */
static void plan_rates(const rbf_training *job, double rate, rbf_schedule *schedule) {
  bool classes = job->samples.labels != NULL;
  schedule->objective.cross_entropy = classes;
  schedule->common_rate = (float)(0.5 * rate);
  schedule->rates = (rbf_step){.gain = 1,
                               .center = (float)(rate * (classes ? 1 : 3)),
                               .scale = (float)(rate * (classes ? 1 : 5)),
                               .weight = (float)(rate * (classes ? 10 : 0.5)),
                               .bias = (float)rate};
}

/* Restraint is for networks that could learn the noise: it fades where rows far outnumber the
 * network's numbers, and where fixed centres already explain nearly all. */
static void plan_restraint(const rbf_training *job, const rbf_network *start, double rate,
                           double spacing, double unexplained, rbf_schedule *schedule) {
  const rbf_samples *samples = &job->samples;
  double rows = (double)samples->count, units = (double)start->count;
  double crowding = fmin(1, 3 * units * (2 * samples->dims + samples->outputs) / rows);
  double need = crowding * (samples->labels ? 1 : fmin(1, unexplained / 0.05));
  schedule->rates.scale_pull = (float)(rate * need * fmin(300 / rows, 2));
  if (samples->labels) {
    schedule->objective.jitter = (float)(0.3 * need * spacing / sqrt(samples->dims));
    schedule->objective.dropout = (float)(0.15 * need * fmin(1, units / 500));
    schedule->rates.scale_pull *= 3;
  } else {
    schedule->objective.dropout = (float)(0.04 * need * fmin(1, units / 100));
    schedule->rates.weight_decay = (float)(0.02 * rate * need);
  }
}

rbf_status rbf_plan_descent(rbf_context *context, const rbf_training *job, const rbf_network *start,
                            double unexplained, rbf_schedule *schedule) {
  *schedule = (rbf_schedule){0};
  if (job->options->optimizer.number == RBF_PLAIN_DESCENT) {
    plan_plain_descent(job, schedule);
  } else {
    double spacing = 1, rate = given_or(job->options->learning_rate, 0.01);
    RBF_TRY(rbf_center_spacing(context, &job->samples, start, &spacing));
    plan_length(job, schedule);
    plan_rates(job, rate, schedule);
    /* A goal is for the training rows, so nothing may hold their error up. */
    if (job->options->goal.number == 0)
      plan_restraint(job, start, rate, spacing, unexplained, schedule);
  }
  double patience =
      job->options->goal.number > 0 ? INFINITY : fmax(0.6 * (double)schedule->epochs, 10);
  schedule->patience = (int64_t)fmin(given_or(job->options->patience, patience), 1e9);
  return RBF_OK;
}
