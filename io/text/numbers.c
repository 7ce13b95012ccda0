#include "io/text/numbers.h"

#include "core/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 uint128;

enum { MOST_FIVES = 27, DECIDING_DIGITS = 780 };

/* clang-format off */
static const uint64_t fives[MOST_FIVES + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
    1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625,
    19073486328125, 95367431640625, 476837158203125, 2384185791015625, 11920928955078125,
    59604644775390625, 298023223876953125, 1490116119384765625, 7450580596923828125};
/* clang-format on */

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(1023 + exponent) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

double rbf_scale_decimal(uint64_t digits, int exponent) {
  if (digits == 0)
    return 0;
  if (abs(exponent) > MOST_FIVES) {
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, exponent);
    return strtod(text, NULL);
  }
  if (exponent >= 0)
    return (double)((uint128)digits * fives[exponent]) * power_of_two(exponent);
  /* A quotient of 62 or 63 bits, made odd if it is inexact, rounds as the true one does. */
  uint64_t divisor = fives[-exponent];
  int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
  uint128 dividend = (uint128)digits << shift;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  quotient |= (uint64_t)dividend != quotient * divisor;
  return (double)(int64_t)quotient * power_of_two(exponent - shift);
}

double rbf_scale_long_decimal(const char *start, const char *end, int exponent) {
  /* With no decimal mark, strtod does not depend on the locale. */
  char text[DECIDING_DIGITS + 16];
  int length = 0;
  for (; start < end; start++) {
    if (*start < '0' || *start > '9')
      continue;
    if (length < DECIDING_DIGITS) {
      text[length++] = *start;
      continue;
    }
    exponent++;
    if (*start != '0')
      text[length - 1] = '1';
  }
  snprintf(text + length, sizeof text - length, "e%d", exponent);
  return strtod(text, NULL);
}

/* Every whole number from `low` to `high`, times 10^exponent, reads back as the double. */
typedef struct {
  uint64_t low, nearest, high;
  int exponent;
} interval;

/* For mantissa * 2^twos * 10^tens, where 5^tens fits in 64 bits. */
static interval exact_interval(uint64_t mantissa, int twos, int tens) {
  int shift = 2 - twos - tens;
  uint128 half_gap = (uint128)fives[tens] * 2, centre = (uint128)(4 * mantissa) * fives[tens];
  uint128 below = mantissa == (uint64_t)1 << 52 ? half_gap / 2 : half_gap;
  return (interval){(uint64_t)((centre - below) >> shift) + 1,
                    (uint64_t)(((centre >> (shift - 1)) + 1) >> 1),
                    (uint64_t)((centre + half_gap - 1) >> shift), -tens};
}

/* For any other normal number. The interval is narrowed by more than the rounding errors. */
static interval rounded_interval(double number, uint64_t mantissa, int tens) {
  long double centre = number, step = (long double)fives[MOST_FIVES] * (1 << MOST_FIVES);
  int left = abs(tens);
  for (; left > MOST_FIVES; left -= MOST_FIVES)
    centre = tens > 0 ? centre * step : centre / step;
  step = (long double)fives[left] * (1 << left);
  centre = tens > 0 ? centre * step : centre / step;
  long double reach = centre * (0.49 / (double)mantissa);
  long double below = mantissa == (uint64_t)1 << 52 ? reach / 2 : reach;
  return (interval){(uint64_t)(centre - below) + 1, (uint64_t)(centre + 0.5L),
                    (uint64_t)(centre + reach), -tens};
}

RBF_INLINE void drop_digits(interval *range, uint64_t unit, int count) {
  uint64_t low = (range->low + unit - 1) / unit, high = range->high / unit;
  if (low <= high)
    *range = (interval){low, (range->nearest + unit / 2) / unit, high, range->exponent + count};
}

/* Eight digits as characters, halving the groups in every lane at once. */
RBF_INLINE void print_eight(char *text, uint64_t number) {
  uint64_t fours = number / 10000 | (number % 10000) << 32;
  uint64_t upper = (fours * 10486 >> 20) & 0x0000007f0000007f;
  uint64_t twos = upper | (fours - 100 * upper) << 16;
  upper = (twos * 103 >> 10) & 0x000f000f000f000f;
  uint64_t ones = (upper | (twos - 10 * upper) << 8) | 0x3030303030303030;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  ones = __builtin_bswap64(ones);
#endif
  memcpy(text, &ones, 8);
}

static char *print_exponent(char *text, int exponent) {
  int size = abs(exponent);
  *text++ = 'e';
  *text++ = exponent < 0 ? '-' : '+';
  if (size >= 100)
    *text++ = (char)('0' + size / 100);
  *text++ = (char)('0' + size / 10 % 10);
  *text++ = (char)('0' + size % 10);
  return text;
}

/* Copies have a fixed size, which is quicker than the exact one. */
static char *print_decimal(char *text, uint64_t digits, int exponent) {
  char padded[64];
  memset(padded, '0', sizeof padded);
  if (digits >= 100000000) {
    print_eight(padded, digits / 10000000000000000);
    print_eight(padded + 8, digits / 100000000 % 100000000);
  }
  print_eight(padded + 16, digits % 100000000);
  int length = (64 - __builtin_clzll(digits)) * 1233 >> 12;
  length += digits >= fives[length] << length;
  int whole = length + exponent;
  bool scientific = whole > 16 || whole < -3;
  const char *first = padded + 24 - length;
  int before = scientific ? 1 : whole;
  if (before <= 0) {
    first -= 1 - before;
    length += 1 - before;
    before = 1;
  }
  memcpy(text, first, 16);
  text += before;
  if (length > before) {
    *text = '.';
    memcpy(text + 1, first + before, 24);
    text += 1 + length - before;
  }
  return scientific ? print_exponent(text, whole - 1) : text;
}

char *rbf_print_number(char *text, double number) {
  if (isnan(number))
    return mempcpy(text, "NaN", 3);
  *text = '-';
  text += signbit(number) != 0;
  number = fabs(number);
  if (number == 0)
    return mempcpy(text, "0", 1);
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  uint64_t mantissa = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1 << 52;
  /* number * 10^tens has 17 or 18 digits. 78913 / 2^18 is log10(2). */
  int twos = (int)(bits >> 52) - 1075, tens = 16 - ((twos + 52) * 78913 >> 18);
  bool exact = tens >= 0 && tens <= MOST_FIVES && twos + tens <= 1;
  if (!exact && (!isnormal(number) || LDBL_MANT_DIG < 64))
    return text + strlen(rbf_format_number(number, text));
  interval range =
      exact ? exact_interval(mantissa, twos, tens) : rounded_interval(number, mantissa, tens + 1);
  if (range.high / 100 * 100 >= range.low) {
    drop_digits(&range, 10000000000000000, 16);
    drop_digits(&range, 100000000, 8);
    drop_digits(&range, 10000, 4);
    drop_digits(&range, 100, 2);
  }
  drop_digits(&range, 10, 1);
  return print_decimal(text, RBF_MIN(RBF_MAX(range.nearest, range.low), range.high),
                       range.exponent);
}
