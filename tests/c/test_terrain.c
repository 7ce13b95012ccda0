#include "support.h"

#include <stdlib.h>

enum { CONTROLS = 40, NX = 201, NY = 150 };

static rbf_options *with(rbf_context *context, const char *const *pairs) {
  rbf_options *options = rbf_options_create();
  for (; *pairs; pairs += 2)
    assert_ok(context, rbf_options_set(context, options, pairs[0], pairs[1]));
  return options;
}

/* Controls on distinct nodes of a grid with cells of 2 by 3. */
static rbf_points make_controls(double coords[CONTROLS][2], double values[CONTROLS]) {
  uint64_t seed = 5;
  for (int i = 0; i < CONTROLS; i++) {
    coords[i][0] = 1000 + 10.0 * i;
    coords[i][1] = -50 + 3 * floor(NY * uniform(&seed));
    values[i] = 20 * uniform(&seed);
  }
  return (rbf_points){CONTROLS, 2, 1, &coords[0][0], .values = values};
}

static void brush_matches_the_direct_sum(void **state) {
  rbf_context *context = *state;
  double coords[CONTROLS][2], values[CONTROLS];
  rbf_points controls = make_controls(coords, values);
  rbf_terrain_inputs inputs = {.like.geometry = {NX, NY, 1000, -50, 2, 3, false, false}};
  const char *kernels[] = {"thin_plate", "linear", "cubic"};
  for (int isa = 0; use_isa(context, isa); isa++)
    for (int k = 0; k < 3; k++) {
      rbf_options *options = with(context, (const char *[]){"kernel", kernels[k], NULL});
      rbf_grid direct, edited = {.geometry = inputs.like.geometry};
      rbf_grid_sink sink = rbf_grid_in_memory(&direct);
      edited.values = calloc((size_t)NX * NY, sizeof(double));
      assert_ok(context, rbf_grid_points(context, &controls, &inputs, options, &sink, NULL));
      assert_ok(context, rbf_edit(context, &edited, &controls, options, NULL));
      assert_near(largest_difference((int64_t)NX * NY, direct.values, edited.values), 0, 2e-6);
      rbf_grid_clear(&direct);
      rbf_grid_clear(&edited);
      rbf_options_free(options);
    }
}

static bool stop_when_gridding(void *user, const char *stage, double fraction) {
  (void)user, (void)fraction;
  return strcmp(stage, "gridding") != 0;
}

static void gridding_can_be_cancelled(void **state) {
  rbf_context *context = *state;
  double coords[CONTROLS][2], values[CONTROLS];
  rbf_points points = make_controls(coords, values);
  rbf_grid grid;
  rbf_grid_sink sink = rbf_grid_in_memory(&grid);
  rbf_context_set_progress(context, stop_when_gridding, NULL);
  assert_int_equal(rbf_grid_points(context, &points, NULL, NULL, &sink, NULL), RBF_CANCELLED);
  rbf_context_set_progress(context, NULL, NULL);
  rbf_grid_clear(&grid);
}

static void a_named_file_must_be_passed(void **state) {
  rbf_context *context = *state;
  double coords[CONTROLS][2], values[CONTROLS];
  rbf_points points = make_controls(coords, values);
  rbf_options *options = with(context, (const char *[]){"faults", "faults.shp", NULL});
  rbf_grid grid;
  rbf_grid_sink sink = rbf_grid_in_memory(&grid);
  assert_refused(context, rbf_grid_points(context, &points, NULL, options, &sink, NULL),
                 RBF_BAD_ARGUMENT, "rbf_read_terrain_inputs");
  rbf_options_free(options);
}

static void sampling_is_bilinear_and_wraps(void **state) {
  (void)state;
  double values[] = {0, 10, NAN, 100, 110, 120};
  rbf_grid grid = {.geometry = {3, 2, 179, 0, 1, 1, false, true}, .values = values};
  assert_near(rbf_grid_sample(&grid, 179.25, 0.5), 52.5, 1e-12);
  assert_near(rbf_grid_sample(&grid, -179.5, 1), 115, 1e-12);
  assert_near(rbf_grid_sample(&grid, 180, 0), 10, 0);
  assert_true(isnan(rbf_grid_sample(&grid, 180.5, 0.5)));
  assert_true(isnan(rbf_grid_sample(&grid, 178, 0)));
}

static void canvas_clips_and_smooths(void **state) {
  rbf_canvas canvas;
  assert_ok(*state, rbf_canvas_create(*state, 8, 4, &canvas));
  rbf_canvas_line(&canvas, -1e9, 1.5, 1e9, 1.5, 1, 0);
  rbf_canvas_line(&canvas, 0, 3, 8, 3, 1, 0);
  rbf_canvas_dot(&canvas, NAN, 0, 50, 0);
  rbf_canvas_text(&canvas, 1e12, -40, RBF_UPWARD, 0, "h\xc3\xb6he ~{@}");
  const int expected[] = {255, 0, 128, 128};
  for (int i = 0; i < 8 * 4 * 3; i++)
    assert_int_equal(canvas.pixels[i], expected[i / 24]);
  rbf_canvas_clear(&canvas);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(brush_matches_the_direct_sum), cmocka_unit_test(gridding_can_be_cancelled),
      cmocka_unit_test(a_named_file_must_be_passed),
      cmocka_unit_test(sampling_is_bilinear_and_wraps), cmocka_unit_test(canvas_clips_and_smooths)};
  return cmocka_run_group_tests(tests, open_context, close_context);
}
