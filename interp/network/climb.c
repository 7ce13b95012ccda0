#include "interp/network/training.h"

/* A step that gains less than this share of the loss is kept, but counts as a miss. */
static const double worthwhile = 2e-3;

static rbf_status walk(rbf_context *context, rbf_climb *climb, double value, double ratio) {
  for (int misses = 0; misses <= climb->misses;) {
    value *= ratio;
    if (value < climb->least || value > climb->most)
      break;
    double loss = INFINITY;
    RBF_TRY(climb->loss_at(context, climb->data, value, &loss));
    misses = loss < climb->loss * (1 - worthwhile) ? 0 : misses + 1;
    if (loss < climb->loss) {
      climb->loss = loss;
      climb->value = value;
    }
  }
  return RBF_OK;
}

rbf_status rbf_climb_down(rbf_context *context, rbf_climb *climb) {
  double start = climb->value = fmin(fmax(climb->value, climb->least), climb->most);
  RBF_TRY(climb->loss_at(context, climb->data, start, &climb->loss));
  double first_loss = climb->loss;
  RBF_TRY(walk(context, climb, start, climb->ratio));
  if (climb->loss < first_loss * (1 - worthwhile))
    return RBF_OK;
  return walk(context, climb, start, 1 / climb->ratio);
}
