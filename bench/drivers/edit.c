/* Times rbf_edit: bench_edit SIDE CONTROLS [RADIUS]. CONTROLS holds rows of x, y, z as doubles. */
#include <rbfkit.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CONTROLS = 1000, REPEATS = 20 };

static double coords[MOST_CONTROLS][2], heights[MOST_CONTROLS];

static int64_t read_controls(const char *path) {
  FILE *file = fopen(path, "rb");
  int64_t count = 0;
  while (file && count < MOST_CONTROLS && fread(coords[count], sizeof(double), 2, file) == 2 &&
         fread(&heights[count], sizeof(double), 1, file) == 1)
    count++;
  if (file)
    fclose(file);
  return count;
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  int64_t side = strtol(argv[1], NULL, 10);
  rbf_points controls = {read_controls(argv[2]), 2, 1, &coords[0][0], .values = heights};
  rbf_grid grid = {.geometry = {.nx = side, .ny = side, .dx = 1, .dy = 1},
                   .values = malloc(side * side * sizeof(double))};
  rbf_context *context = rbf_context_create();
  rbf_options *options = rbf_options_create();
  rbf_record *report = rbf_record_create();
  rbf_status status = rbf_options_set(context, options, "radius", argv[3]);
  double best = INFINITY;
  for (int repeat = 0; grid.values && status == RBF_OK && repeat < REPEATS; repeat++) {
    memset(grid.values, 0, side * side * sizeof(double));
    status = rbf_edit(context, &grid, &controls, options, report);
    best = fmin(best, rbf_record_number(report, "seconds"));
  }
  if (status == RBF_OK)
    printf("{\"seconds\": %g, \"miss\": %g}\n", best, rbf_record_number(report, "max_miss"));
  else
    fprintf(stderr, "%s\n", rbf_context_message(context));
  rbf_record_free(report);
  rbf_options_free(options);
  rbf_context_free(context);
  free(grid.values);
  return status != RBF_OK;
}
