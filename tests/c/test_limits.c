/* Every entry point refuses a count past the limits before it reads the points. */
#include "fitting.h"

static void too_many_points_are_refused_unread(void **state) {
  rbf_context *context = *state;
  rbf_points points = random_points(4, 2), few = points;
  points.count = RBF_MAX_POINTS + 1L;
  rbf_model *model;
  const char *limit = "1000000000";
  assert_refused(context, rbf_fit(context, &points, NULL, &model), RBF_BAD_DATA, limit);
  assert_refused(context, rbf_train(context, &points, NULL, &model), RBF_BAD_ARGUMENT, limit);
  rbf_record *report = rbf_record_create();
  assert_refused(context, rbf_validate(context, &points, NULL, NULL, NULL, report), RBF_BAD_DATA,
                 limit);
  assert_refused(context, rbf_validate(context, &few, &points, NULL, NULL, report), RBF_BAD_DATA,
                 limit);
  rbf_record_free(report);
  rbf_grid grid;
  rbf_grid_sink sink = rbf_grid_in_memory(&grid);
  assert_refused(context, rbf_grid_points(context, &points, NULL, NULL, &sink, NULL), RBF_BAD_DATA,
                 limit);
  rbf_cloud cloud = {.count = points.count, .coords = points.coords};
  assert_refused(context, rbf_fit_surface(context, &cloud, NULL, &model), RBF_BAD_ARGUMENT, limit);
  rbf_points_clear(&few);
}

static void points_beyond_memory_are_refused_unread(void **state) {
  rbf_context *context = *state;
  rbf_points points = random_points(4, 2);
  points.count = RBF_MAX_POINTS, points.dims = RBF_MAX_DIMS;
  rbf_model *model;
  assert_refused(context, rbf_fit(context, &points, NULL, &model), RBF_NO_MEMORY, "TB");
  assert_refused(context, rbf_train(context, &points, NULL, &model), RBF_NO_MEMORY, "TB");
  points.dims++;
  assert_refused(context, rbf_fit(context, &points, NULL, &model), RBF_BAD_DATA, "1024");
  assert_refused(context, rbf_train(context, &points, NULL, &model), RBF_BAD_ARGUMENT, "1024");
  points.dims = 2, points.outputs = (1 << 24) + 1, points.count = 4;
  assert_refused(context, rbf_fit(context, &points, NULL, &model), RBF_BAD_DATA, "16777216");
  points.outputs = 1;
  rbf_points_clear(&points);
}

static void threads_are_capped(void **state) {
  rbf_context_set_threads(*state, INT32_MAX);
  assert_int_equal(rbf_context_threads(*state), RBF_MAX_THREADS);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(too_many_points_are_refused_unread),
                                     cmocka_unit_test(points_beyond_memory_are_refused_unread),
                                     cmocka_unit_test(threads_are_capped)};
  return cmocka_run_group_tests(tests, open_context, close_context);
}
