/* Decimal numbers, read and written exactly and many times faster than by strtod and printf. */
#ifndef RBF_IO_TEXT_NUMBERS_H
#define RBF_IO_TEXT_NUMBERS_H

#include "core/context.h"

enum { RBF_LONGEST_NUMBER = 25, RBF_NUMBER_SCRATCH = 48 };

/* Writes the shortest text that reads back as `number`, with no terminator, and returns its end.
 * It may overwrite RBF_NUMBER_SCRATCH bytes. */
char *rbf_print_number(char *text, double number);

/* The nearest double to digits * 10^exponent. */
double rbf_scale_decimal(uint64_t digits, int exponent);

/* The same for the digits in [start, end), however many, passing over any other character. */
double rbf_scale_long_decimal(const char *start, const char *end, int exponent);

RBF_INLINE const char *rbf_scan_digits(const char *at, uint64_t *digits) {
  for (unsigned digit; (digit = (unsigned char)*at - '0') < 10; at++)
    *digits = 10 * *digits + digit;
  return at;
}

/* Reads "e-3", and Fortran's "D-03". */
RBF_INLINE const char *rbf_scan_exponent(const char *at, int *exponent) {
  char letter = (char)(*at | 0x20);
  if (letter != 'e' && letter != 'd')
    return at;
  bool has_sign = at[1] == '-' || at[1] == '+';
  uint64_t size = 0;
  const char *first = at + 1 + has_sign, *end = rbf_scan_digits(first, &size);
  if (end == first || end > first + 6 || (letter == 'd' && !has_sign))
    return at;
  *exponent += at[1] == '-' ? -(int)size : (int)size;
  return end;
}

/* Reads a number whose decimal mark is `point`. Returns its end, or NULL if there is none. The text
 * must end in a character that no number holds. */
RBF_INLINE const char *rbf_scan_number(const char *at, char point, double *number) {
  static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  static const double signs[] = {1, -1};
  bool negative = *at == '-';
  const char *start = at + (negative | (*at == '+'));
  uint64_t digits = 0;
  const char *end = rbf_scan_digits(start, &digits);
  int64_t length = end - start;
  int exponent = 0;
  if (*end == point) {
    const char *fraction = end + 1;
    end = rbf_scan_digits(fraction, &digits);
    exponent = -(int)(end - fraction);
    length += end - fraction;
  }
  if (length == 0)
    return NULL;
  at = rbf_scan_exponent(end, &exponent);
  for (; length > 19 && (*start == '0' || *start == point); start++)
    length -= *start == '0';
  double size;
  if (length > 19)
    size = rbf_scale_long_decimal(start, end, exponent);
  else if (digits >> 53 == 0 && exponent <= 0 && exponent >= -22)
    size = (double)(int64_t)digits / tens[-exponent]; /* both are exact, so it rounds once */
  else
    size = rbf_scale_decimal(digits, exponent);
  *number = size * signs[negative];
  return at;
}

#endif
