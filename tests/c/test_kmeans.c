#include "support.h"

#include <stdlib.h>

typedef struct {
  int64_t count, k;
  int dims;
  double *points, *centers, inertia;
  int32_t *labels;
} problem;

static problem make_problem(int64_t count, int dims, int64_t k) {
  problem p = {count,
               k,
               dims,
               test_calloc(count * dims, sizeof(double)),
               test_calloc(k * dims, sizeof(double)),
               0,
               test_calloc(count, sizeof(int32_t))};
  uint64_t seed = (uint64_t)count;
  for (int64_t at = 0; at < count * dims; at++)
    p.points[at] = uniform(&seed);
  return p;
}

static void free_problem(problem *p) {
  test_free(p->points);
  test_free(p->centers);
  test_free(p->labels);
}

static rbf_status cluster(rbf_context *context, const rbf_options *options, problem *p) {
  return rbf_kmeans(context, p->count, p->dims, p->points, p->k, options, p->centers, p->labels,
                    &p->inertia);
}

static double square_to(const problem *p, int64_t point, int64_t center) {
  double sum = 0;
  for (int axis = 0; axis < p->dims; axis++)
    sum += pow(p->points[point * p->dims + axis] - p->centers[center * p->dims + axis], 2);
  return sum;
}

static void assert_labels_are_nearest(const problem *p) {
  double inertia = 0;
  for (int64_t i = 0; i < p->count; i++) {
    double own = square_to(p, i, p->labels[i]), least = own;
    for (int64_t j = 0; j < p->k; j++)
      least = fmin(least, square_to(p, i, j));
    assert_near(own, least, 1e-9 * least);
    inertia += own;
  }
  assert_near(p->inertia, inertia, 1e-6 * inertia + 1e-20);
}

static void assert_centers_are_means(const problem *p, double tolerance) {
  for (int64_t at = 0; at < p->k * p->dims; at++) {
    double offset = 0, members = 0;
    for (int64_t i = 0; i < p->count; i++)
      if (p->labels[i] == at / p->dims) {
        offset += p->points[i * p->dims + at % p->dims] - p->centers[at];
        members++;
      }
    assert_near(offset / members, 0, tolerance);
  }
}

static void settles_in_any_dimension(void **state) {
  static const int dims[] = {1, 2, 3, 4, 5, 17, 70};
  for (int isa = 0; use_isa(*state, isa); isa++)
    for (int i = 0; i < 7; i++) {
      problem p = make_problem(700 + i, dims[i], 19 + i);
      assert_ok(*state, cluster(*state, NULL, &p));
      assert_labels_are_nearest(&p);
      assert_centers_are_means(&p, 1e-12);
      free_problem(&p);
    }
}

/* Hexagons are best for the unit square, and leave 5 / (18 sqrt 3 k) a point. */
static void comes_close_to_the_best_tiling(void **state) {
  problem p = make_problem(40000, 2, 200);
  assert_ok(*state, cluster(*state, NULL, &p));
  assert_labels_are_nearest(&p);
  assert_near(p.inertia / (40000 * 5 / (18 * sqrt(3) * 200)), 1, 0.03);
  free_problem(&p);
}

static void finds_small_far_clusters_in_a_large_table(void **state) {
  problem p = make_problem(40000, 8, 24);
  for (int64_t i = 0; i < 80; i++)
    p.points[i * 499 * 8 + i % 8] += 60;
  assert_ok(*state, cluster(*state, NULL, &p));
  assert_labels_are_nearest(&p);
  for (int64_t i = 0; i < 80; i++)
    assert_near(square_to(&p, i * 499, p.labels[i * 499]), 0, 8);
  free_problem(&p);
}

static void resolves_what_single_precision_cannot(void **state) {
  for (int dims = 2; dims <= 6; dims += 4) {
    problem p = make_problem(600, dims, 12);
    for (int64_t i = 0; i < 300; i++)
      p.points[i * dims] += 0x1p24;
    assert_ok(*state, cluster(*state, NULL, &p));
    assert_centers_are_means(&p, 1e-6);
    assert_true(p.inertia < 0.8 * 600 * dims / 12);
    free_problem(&p);
  }
}

static void follows_the_seed_and_not_the_threads(void **state) {
  problem one = make_problem(20000, 6, 40), many = make_problem(20000, 6, 40);
  rbf_options *options = rbf_options_create();
  rbf_context_set_threads(*state, 1);
  assert_ok(*state, cluster(*state, options, &one));
  rbf_context_set_threads(*state, 3);
  assert_ok(*state, cluster(*state, options, &many));
  rbf_context_set_threads(*state, 0);
  assert_near(largest_difference(240, one.centers, many.centers), 0, 0);
  assert_ok(*state, rbf_options_set(*state, options, "seed", "1"));
  assert_ok(*state, cluster(*state, options, &many));
  assert_true(largest_difference(240, one.centers, many.centers) > 0.01);
  rbf_options_free(options);
  free_problem(&one);
  free_problem(&many);
}

/* Nearly every random start lands on the repeated point. */
static void refills_empty_clusters(void **state) {
  problem p = make_problem(500, 2, 20);
  memset(p.points, 0, sizeof(double[470][2]));
  rbf_options *options = rbf_options_create();
  assert_ok(*state, rbf_options_set(*state, options, "seeding", "random"));
  assert_ok(*state, cluster(*state, options, &p));
  assert_labels_are_nearest(&p);
  assert_centers_are_means(&p, 1e-12);
  rbf_options_free(options);
  free_problem(&p);
}

static void takes_as_many_centers_as_points_or_more_than_differ(void **state) {
  for (int distinct = 1; distinct <= 70; distinct += 23) {
    problem p = make_problem(70, 5, 70);
    for (int64_t at = 0; at < 350; at++)
      p.points[at] = p.points[at % (5 * (int64_t)distinct)];
    assert_ok(*state, cluster(*state, NULL, &p));
    assert_near(p.inertia, 0, 1e-25);
    free_problem(&p);
  }
}

static void refuses_bad_calls(void **state) {
  problem p = make_problem(10, 2, 11);
  assert_refused(*state, cluster(*state, NULL, &p), RBF_BAD_ARGUMENT, "not 11");
  p.k = 2;
  p.points[7] = NAN;
  assert_refused(*state, cluster(*state, NULL, &p), RBF_BAD_DATA, "point 4");
  free_problem(&p);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(settles_in_any_dimension),
      cmocka_unit_test(comes_close_to_the_best_tiling),
      cmocka_unit_test(finds_small_far_clusters_in_a_large_table),
      cmocka_unit_test(resolves_what_single_precision_cannot),
      cmocka_unit_test(follows_the_seed_and_not_the_threads),
      cmocka_unit_test(refills_empty_clusters),
      cmocka_unit_test(takes_as_many_centers_as_points_or_more_than_differ),
      cmocka_unit_test(refuses_bad_calls)};
  return cmocka_run_group_tests(tests, open_context, close_context);
}
