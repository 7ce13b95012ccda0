#include "core/number.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t enter_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous) {
  locale_t ours = uselocale(previous);
  if (ours != previous)
    freelocale(ours);
}

int rbf_parse_numbers(const char *text, const char *separators, double *numbers, int capacity) {
  locale_t previous = enter_c_locale();
  int count = 0;
  for (bool more = true; more && count >= 0;) {
    /* Cut first: strtod would read "0x5" as one hexadecimal number. */
    char field[64], *end;
    size_t length = strcspn(text, separators);
    snprintf(field, sizeof field, "%.*s", (int)length, text);
    double number = strtod(field, &end);
    if (count < capacity && length > 0 && (size_t)(end - field) == length && isfinite(number))
      numbers[count++] = number;
    else
      count = -1;
    more = text[length] != '\0';
    text += length + more;
  }
  leave_c_locale(previous);
  return count;
}

const char *rbf_format_number(double value, char text[RBF_NUMBER_LENGTH]) {
  locale_t previous = enter_c_locale();
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, RBF_NUMBER_LENGTH, "%.*g", digits, value);
    if (strtod(text, NULL) == value)
      break;
  }
  leave_c_locale(previous);
  return text;
}
