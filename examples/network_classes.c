/* Learns to tell two spirals apart, and prints the regions that it gives each. */
#include <rbfkit.h>

#include <math.h>
#include <stdio.h>

enum { COUNT = 600, COLUMNS = 60, LINES = 28 };

static bool print_regions(rbf_context *context, const rbf_model *model) {
  for (int line = 0; line < LINES; line++) {
    for (int column = 0; column < COLUMNS; column++) {
      double place[2] = {2.0 * column / COLUMNS - 1, 1 - 2.0 * line / LINES}, chances[2];
      if (rbf_evaluate(context, model, 1, place, chances, NULL) != RBF_OK)
        return false;
      putchar(chances[0] > 0.8 ? '#' : chances[1] > 0.8 ? '.' : '+');
    }
    putchar('\n');
  }
  char *const *classes = rbf_record_find(rbf_model_contents(model), "classes")->data;
  printf("# %s   . %s   + unsure   held-out accuracy %.1f%%\n", classes[0], classes[1],
         100 * rbf_record_number(rbf_model_report(model), "held_out_accuracy"));
  return true;
}

int main(void) {
  static double coords[COUNT][2];
  const char *labels[COUNT];
  for (int i = 0; i < COUNT; i++) {
    double radius = sqrt((i + 1.0) / COUNT),
           angle = 9 * radius + (i % 2) * M_PI + 0.6 * sin(i * 2.4);
    coords[i][0] = radius * cos(angle);
    coords[i][1] = radius * sin(angle);
    labels[i] = i % 2 ? "odd" : "even";
  }
  rbf_points points = {.count = COUNT, .dims = 2, .coords = coords[0]};
  rbf_context *context = rbf_context_create();
  rbf_options *options = rbf_options_create();
  rbf_model *model = NULL;
  bool done = context && rbf_options_set(context, options, "centers", "40") == RBF_OK &&
              rbf_train_classifier(context, &points, labels, options, &model) == RBF_OK &&
              print_regions(context, model);
  if (context && !done)
    fprintf(stderr, "%s\n", rbf_context_message(context));
  rbf_model_free(model);
  rbf_options_free(options);
  rbf_context_free(context);
  return !done;
}
