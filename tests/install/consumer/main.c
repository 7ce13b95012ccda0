/* A user's program: it grids a file of points, and reads the grid back. */
#include <rbfkit.h>

#include <stdio.h>

int main(int argc, const char **argv) {
  rbf_context *context = rbf_context_create();
  rbf_options *options = rbf_options_create();
  rbf_points points = {0};
  rbf_grid grid = {0}, reread = {0};
  rbf_grid_sink sink = rbf_grid_in_memory(&grid);
  bool failed = rbf_options_set(context, options, "size", "100") ||
                rbf_points_read(context, argc - 1, argv + 1, options, RBF_PLANAR, &points, NULL) ||
                rbf_grid_points(context, &points, NULL, options, &sink, NULL) ||
                rbf_grid_write(context, "grid.h5", &grid, options, NULL, NULL) ||
                rbf_grid_read(context, "grid.h5", options, &reread);
  if (failed) {
    fprintf(stderr, "%s\n", rbf_context_message(context));
  } else {
    double height = rbf_grid_sample(&reread, points.coords[0], points.coords[1]);
    printf("The first point is at %.0f, and the grid there at %.0f.\n", points.values[0], height);
    failed = !(height > 0.8 * points.values[0] && height < 1.2 * points.values[0]);
  }
  rbf_grid_clear(&reread);
  rbf_grid_clear(&grid);
  rbf_points_clear(&points);
  rbf_options_free(options);
  rbf_context_free(context);
  return failed;
}
