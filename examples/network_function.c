/* Fits Franke's function with 30 centres: first fixed, then trained. */
#include <rbfkit.h>

#include <math.h>
#include <stdio.h>

enum { SIDE = 40, COUNT = SIDE * SIDE };

static double franke(double x, double y) {
  x *= 9, y *= 9;
  return 0.75 * exp(-(pow(x - 2, 2) + pow(y - 2, 2)) / 4) +
         0.75 * exp(-pow(x + 1, 2) / 49 - (y + 1) / 10) +
         0.5 * exp(-(pow(x - 7, 2) + pow(y - 3, 2)) / 4) -
         0.2 * exp(-pow(x - 4, 2) - pow(y - 7, 2));
}

static bool fit(rbf_context *context, const rbf_points *points, const char *epochs) {
  rbf_options *options = rbf_options_create();
  rbf_model *model = NULL;
  double place[2] = {0.3, 0.6}, value = 0;
  bool done = rbf_options_set(context, options, "centers", "30") == RBF_OK &&
              rbf_options_set(context, options, "epochs", epochs) == RBF_OK &&
              rbf_train(context, points, options, &model) == RBF_OK &&
              rbf_evaluate(context, model, 1, place, &value, NULL) == RBF_OK;
  if (done)
    printf("epochs %-4s  held-out RMSE %.5f  f(0.3, 0.6) = %.5f (true: %.5f)\n", epochs,
           rbf_record_number(rbf_model_report(model), "held_out_rmse"), value, franke(0.3, 0.6));
  else
    fprintf(stderr, "%s\n", rbf_context_message(context));
  rbf_model_free(model);
  rbf_options_free(options);
  return done;
}

int main(void) {
  static double coords[COUNT][2], values[COUNT];
  for (int i = 0; i < COUNT; i++) {
    int column = i % SIDE, row = i / SIDE;
    coords[i][0] = column / (SIDE - 1.0);
    coords[i][1] = row / (SIDE - 1.0);
    values[i] = franke(coords[i][0], coords[i][1]);
  }
  rbf_points points = {
      .count = COUNT, .dims = 2, .outputs = 1, .coords = coords[0], .values = values};
  rbf_context *context = rbf_context_create();
  bool done = context && fit(context, &points, "0") && fit(context, &points, "auto");
  rbf_context_free(context);
  return !done;
}
