/* What the C tests share. Every comparison here fails on NaN. */
#ifndef RBF_TESTS_SUPPORT_H
#define RBF_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <rbfkit.h>
#include <string.h>

#define assert_near(actual, expected, tolerance)                                                   \
  do {                                                                                             \
    double actual_ = (actual), expected_ = (expected), tolerance_ = (tolerance);                   \
    if (!(fabs(actual_ - expected_) <= tolerance_))                                                \
      fail_msg("%s is %.17g, not within %g of %.17g", #actual, actual_, tolerance_, expected_);    \
  } while (0)

#define assert_ok(context, call)                                                                   \
  do {                                                                                             \
    if ((call) != RBF_OK)                                                                          \
      fail_msg("%s: %s", #call, rbf_context_message(context));                                     \
  } while (0)

#define assert_refused(context, call, status, words)                                               \
  do {                                                                                             \
    assert_int_equal(call, status);                                                                \
    if (!strstr(rbf_context_message(context), words))                                              \
      fail_msg("'%s' is not in: %s", words, rbf_context_message(context));                         \
  } while (0)

/* A group's set-up and tear-down: each test's *state is then a context. */
static inline int open_context(void **state) {
  *state = rbf_context_create();
  return *state ? 0 : -1;
}

static inline int close_context(void **state) {
  rbf_context_free(*state);
  return 0;
}

/* Selects the processor's instruction sets in turn, ending on the widest:
 * for (int isa = 0; use_isa(context, isa); isa++). */
static inline bool use_isa(rbf_context *context, int index) {
  static const char *const names[] = {"portable", "avx2", "avx512"};
  return index < 3 && rbf_context_set_isa(context, names[index]) == RBF_OK;
}

/* In [0, 1), from a 64-bit congruential generator. */
static inline double uniform(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 11) * 0x1p-53;
}

/* NaN if any difference is. */
static inline double largest_difference(int64_t count, const double *a, const double *b) {
  double largest = 0;
  for (int64_t i = 0; i < count && !isnan(largest); i++)
    if (!(fabs(a[i] - b[i]) <= largest))
      largest = fabs(a[i] - b[i]);
  return largest;
}

#endif
