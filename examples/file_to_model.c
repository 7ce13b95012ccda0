/* Reads a survey, fits it with a named kernel, saves the model, and checks the saved copy. */
#include <rbfkit.h>

#include <math.h>
#include <stdio.h>

static rbf_status fit_and_save(rbf_context *context, rbf_options *options, rbf_points *survey) {
  const char *path = "data/jacksboro_points.csv";
  rbf_model *model = NULL;
  rbf_status status = rbf_points_read(context, 1, &path, options, RBF_PLANAR, survey, NULL);
  if (status == RBF_OK)
    status = rbf_options_set(context, options, "kernel", "thin_plate");
  if (status == RBF_OK)
    status = rbf_fit(context, survey, options, &model);
  if (status == RBF_OK)
    status = rbf_model_save(context, model, "jacksboro_model.h5", NULL);
  rbf_model_free(model);
  return status;
}

int main(void) {
  rbf_context *context = rbf_context_create();
  rbf_options *options = rbf_options_create();
  rbf_points survey = {0};
  rbf_model *saved = NULL;
  double height = NAN, miss = NAN;
  rbf_status status = fit_and_save(context, options, &survey);
  if (status == RBF_OK)
    status = rbf_model_load(context, "jacksboro_model.h5", &saved);
  if (status == RBF_OK)
    status = rbf_evaluate(context, saved, 1, survey.coords, &height, NULL);
  if (status == RBF_OK) {
    miss = height - survey.values[0];
    printf("the first point is at %.2f m, and the saved model misses it by %.1e m\n", height, miss);
  } else {
    fprintf(stderr, "%s\n", rbf_context_message(context));
  }
  rbf_model_free(saved);
  rbf_points_clear(&survey);
  rbf_options_free(options);
  rbf_context_free(context);
  return fabs(miss) < 0.01 ? 0 : 1;
}
