/* Compresses 12,000 heights into 400 centres, and saves the model. */
#include <rbfkit.h>

#include <stdio.h>

static void describe(const rbf_model *model) {
  const rbf_record *report = rbf_model_report(model);
  /* A point is three numbers. A unit is a centre, two widths and a weight. */
  double before = 3 * rbf_record_number(report, "points");
  double after = 5 * rbf_record_number(report, "centers") + 1;
  printf("%.0f numbers became %.0f (1 in %.0f), with an RMSE of %.1f m on held-out heights\n",
         before, after, before / after, rbf_record_number(report, "held_out_rmse"));
}

int main(void) {
  const char *path = "data/jacksboro_points.csv";
  rbf_context *context = rbf_context_create();
  rbf_options *options = rbf_options_create();
  rbf_points points = {0};
  rbf_model *model = NULL;
  bool done = context &&
              rbf_points_read(context, 1, &path, NULL, RBF_PLANAR, &points, NULL) == RBF_OK &&
              rbf_options_set(context, options, "centers", "400") == RBF_OK &&
              rbf_options_set(context, options, "epochs", "40") == RBF_OK &&
              rbf_train(context, &points, options, &model) == RBF_OK &&
              rbf_model_save(context, model, "jacksboro_network.h5", NULL) == RBF_OK;
  if (done)
    describe(model);
  else if (context)
    fprintf(stderr, "%s\n", rbf_context_message(context));
  rbf_model_free(model);
  rbf_points_clear(&points);
  rbf_options_free(options);
  rbf_context_free(context);
  return !done;
}
