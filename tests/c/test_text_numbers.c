/* The quick number routines against the C library's. */
#include "support.h"

#include "io/text/numbers.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 60000 };

static void check_reading(const char *text) {
  double found = NAN, expected = strtod(text, NULL);
  const char *end = rbf_scan_number(text, '.', &found);
  if (!end || *end || found != expected || signbit(found) != signbit(expected))
    fail_msg("%s was read as %.17g", text, found);
}

static const char *printed(double number, char text[RBF_NUMBER_SCRATCH]) {
  *rbf_print_number(text, number) = '\0';
  return text;
}

static void check_printing(double number) {
  char text[RBF_NUMBER_SCRATCH];
  printed(number, text);
  if (strtod(text, NULL) != number || strlen(text) > RBF_LONGEST_NUMBER)
    fail_msg("%.17g was printed as %s", number, text);
  check_reading(text);
}

static void numbers_of_every_size_read_back(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int i = 0; i < TRIALS; i++) {
    check_printing(ldexp(uniform(&seed) - 0.5, i % 2098 - 1073));
    check_printing(ldexp(1 + uniform(&seed), i % 110 - 45));
  }
  for (int twos = -1074; twos < 1024; twos++) {
    check_printing(ldexp(1, twos));
    check_printing(nextafter(ldexp(1, twos), 0));
    check_printing(nextafter(ldexp(1, twos), DBL_MAX));
  }
  for (int tens = -320; tens < 309; tens++) {
    check_printing(pow(10, tens));
    check_printing(nextafter(pow(10, tens), 0));
  }
  check_printing(-DBL_MAX);
}

static void any_digits_round_as_strtod_does(void **state) {
  (void)state;
  uint64_t seed = 2;
  char text[200];
  for (int i = 0; i < TRIALS; i++) {
    double number = ldexp(1 + uniform(&seed), i % 241 - 120);
    snprintf(text, sizeof text, i % 2 ? "%.*e" : "%.*f", i % 23, number);
    check_reading(text);
    /* Just beside the midpoint of two doubles. */
    snprintf(text, sizeof text, "%.18Le", ((long double)number + nextafter(number, 0)) / 2);
    check_reading(text);
  }
  static const char *const hard[] = {"9007199254740993",
                                     "9007199254740993.00000000000000000001",
                                     "4503599627370497.5",
                                     "-0",
                                     "+.5",
                                     "5.",
                                     "1e999",
                                     "1e-999"};
  for (size_t i = 0; i < sizeof hard / sizeof *hard; i++)
    check_reading(hard[i]);
}

static void short_numbers_stay_short(void **state) {
  (void)state;
  static const char *const texts[] = {"0",      "-1",    "0.1",     "1200",    "6632864.49",
                                      "0.0001", "1e-05", "1.5e+16", "2.5e-40", "NaN"};
  char text[RBF_NUMBER_SCRATCH], expected[32];
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    assert_string_equal(printed(strtod(texts[i], NULL), text), texts[i]);
  for (int i = 1; i < TRIALS; i++) {
    snprintf(expected, sizeof expected, "%d.%02d7", 131 * i, i % 100);
    assert_string_equal(printed(strtod(expected, NULL), text), expected);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_of_every_size_read_back),
                                     cmocka_unit_test(any_digits_round_as_strtod_does),
                                     cmocka_unit_test(short_numbers_stay_short)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
