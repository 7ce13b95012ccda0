/* Times one call of the C API, and prints {"call": seconds}, the best of several if they are short.
 *
 *   bench_call JOB INPUT OTHER [OPTION VALUE]...
 *
 * The files are read beforehand, unless reading is the job. OTHER is a second input or an output.
 */
#include <rbfkit.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double seconds_of_repeats = 0.15;

static rbf_context *context;
static rbf_options *options;
static const char *input, *other;
static rbf_points points, queries;
static rbf_cloud cloud;
static rbf_grid grid;
static rbf_mesh mesh;
static rbf_model *model;
static double *results;

static void check(rbf_status status) {
  if (status != RBF_OK) {
    fprintf(stderr, "%s\n", rbf_context_message(context));
    exit(1);
  }
}

static void read_points(void) {
  rbf_points_clear(&points);
  check(rbf_points_read(context, 1, &input, options, RBF_ANY_DIMS, &points, NULL));
}

static void read_cloud(void) {
  rbf_cloud_clear(&cloud);
  check(rbf_cloud_read(context, 1, &input, options, &cloud, NULL));
}

static void read_grid(void) {
  rbf_grid_clear(&grid);
  check(rbf_grid_read(context, input, options, &grid));
}

static void read_grid_and_points(void) {
  read_grid();
  check(rbf_points_read(context, 1, &other, options, RBF_PLANAR, &points, NULL));
}

static void read_points_and_queries(void) {
  read_points();
  check(rbf_points_read(context, 1, &other, options, RBF_ANY_DIMS, &queries, NULL));
  results = calloc(queries.count * (1 + points.dims), points.outputs * sizeof *results);
}

static void fit(void) {
  rbf_model_free(model);
  check(rbf_fit(context, &points, options, &model));
}

static void read_and_fit(void) {
  read_points_and_queries();
  fit();
}

static void evaluate(void) {
  check(rbf_evaluate(context, model, queries.count, queries.coords, results, NULL));
}

static void fit_and_evaluate(void) {
  fit();
  evaluate();
}

static void gradient(void) {
  check(rbf_evaluate(context, model, queries.count, queries.coords, results,
                     results + queries.count * points.outputs));
}

static void uncertainty(void) {
  check(rbf_uncertainty(context, model, queries.count, queries.coords, results));
}

static void validate(void) {
  rbf_record *report = rbf_record_create();
  check(rbf_validate(context, &points, NULL, options, NULL, report));
  rbf_record_free(report);
}

static void train(void) {
  rbf_model_free(model);
  check(rbf_train(context, &points, options, &model));
  evaluate();
}

static void kmeans(void) {
  int64_t k = (int64_t)rbf_options_number(options, "centers");
  check(rbf_kmeans(context, points.count, points.dims, points.coords, k, NULL, results,
                   (int32_t *)(results + k * points.dims), NULL));
}

static void grid_points(void) {
  rbf_grid_clear(&grid);
  rbf_grid_sink sink = rbf_grid_in_memory(&grid);
  check(rbf_grid_points(context, &points, NULL, options, &sink, NULL));
}

/* Changes are made to a copy, as the peers make them. */
static rbf_grid copy_of_grid(void) {
  rbf_grid copy = grid;
  size_t bytes = grid.geometry.nx * grid.geometry.ny * sizeof *grid.values;
  results = results ? results : malloc(bytes);
  copy.values = results ? memcpy(results, grid.values, bytes) : NULL;
  return copy;
}

static void fill(void) {
  rbf_grid copy = copy_of_grid();
  check(rbf_fill(context, &copy, NULL, options, NULL));
}

static void edit(void) {
  rbf_grid copy = copy_of_grid();
  check(rbf_edit(context, &copy, &points, options, NULL));
}

static void reconstruct(void) {
  rbf_mesh_clear(&mesh);
  check(rbf_reconstruct(context, &cloud, options, &mesh, NULL, NULL));
}

static void read_and_reconstruct(void) {
  read_cloud();
  reconstruct();
}

static void write_points(void) {
  check(rbf_points_write(context, other, &points));
}

static void write_grid(void) {
  check(rbf_grid_write(context, other, &grid, options, NULL, NULL));
}

static void write_mesh(void) {
  check(rbf_mesh_write(context, other, &mesh, NULL));
}

static const struct job {
  const char *name;
  void (*prepare)(void), (*run)(void);
} jobs[] = {{"fit", read_points_and_queries, fit_and_evaluate},
            {"evaluate", read_and_fit, evaluate},
            {"gradient", read_and_fit, gradient},
            {"uncertainty", read_and_fit, uncertainty},
            {"validate", read_points, validate},
            {"train", read_points_and_queries, train},
            {"kmeans", read_points_and_queries, kmeans},
            {"grid", read_points, grid_points},
            {"fill", read_grid, fill},
            {"edit", read_grid_and_points, edit},
            {"mesh", read_cloud, reconstruct},
            {"read_points", NULL, read_points},
            {"read_cloud", NULL, read_cloud},
            {"read_grid", NULL, read_grid},
            {"write_points", read_points, write_points},
            {"write_grid", read_grid, write_grid},
            {"write_mesh", read_and_reconstruct, write_mesh}};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double best_time(const struct job *job) {
  if (job->prepare)
    job->prepare();
  double best = INFINITY, began = now();
  for (int round = 0; now() < began + (round < 3 ? 1 : seconds_of_repeats); round++) {
    double start = now();
    job->run();
    best = fmin(best, now() - start);
  }
  return best;
}

int main(int argc, char **argv) {
  context = rbf_context_create();
  options = rbf_options_create();
  for (int i = 4; i + 1 < argc; i += 2)
    check(rbf_options_set(context, options, argv[i], argv[i + 1]));
  for (size_t i = 0; argc >= 4 && i < sizeof jobs / sizeof *jobs; i++)
    if (strcmp(argv[1], jobs[i].name) == 0) {
      input = argv[2], other = argv[3];
      printf("{\"call\": %g}\n", best_time(&jobs[i]));
      return 0;
    }
  fputs("usage: bench_call JOB INPUT OTHER [OPTION VALUE]...\n", stderr);
  return 2;
}
