/* Fits 400 samples of a known function with no options, and asks for its value, slope and standard
 * error at a new point. */
#include <rbfkit.h>

#include <math.h>
#include <stdio.h>

enum { COUNT = 400 };

static double truth(const double *point) {
  return sin(3 * point[0]) * cos(2 * point[1]);
}

int main(void) {
  double coords[COUNT][2], values[COUNT];
  for (int i = 0; i < COUNT; i++) {
    coords[i][0] = fmod(i * 0.754877666, 1);
    coords[i][1] = fmod(i * 0.569840291, 1);
    values[i] = truth(coords[i]);
  }
  rbf_points points = {
      .count = COUNT, .dims = 2, .outputs = 1, .coords = *coords, .values = values};
  double query[] = {0.3, 0.6}, value = NAN, slope[2], error;

  rbf_context *context = rbf_context_create();
  rbf_model *model;
  rbf_status status = rbf_fit(context, &points, NULL, &model);
  if (status == RBF_OK)
    status = rbf_evaluate(context, model, 1, query, &value, slope);
  if (status == RBF_OK)
    status = rbf_uncertainty(context, model, 1, query, &error);
  if (status == RBF_OK)
    printf("chose %s\nvalue %.8f +- %.1e (truly %.8f), slope %.5f, %.5f\n",
           rbf_record_text(rbf_model_report(model), "options"), value, error, truth(query),
           slope[0], slope[1]);
  else
    fprintf(stderr, "%s\n", rbf_context_message(context));
  rbf_model_free(model);
  rbf_context_free(context);
  return fabs(value - truth(query)) < 1e-4 ? 0 : 1;
}
