#include "io/text/thousands.h"

#include "io/text/numbers.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_GROUPED = 48 };

/* The mark that the text starts with, or NULL. Between commas, a bare space may be the separator.
 */
static const char *find_mark(const rbf_dialect *dialect, bool quoted, const char *text) {
  static const char *const marks[] = {",", ".", "'", "\u2019", "\u00a0", "\u2009", "\u202f", " "};
  size_t count = sizeof marks / sizeof *marks - (dialect->separator == ',' && !quoted);
  for (size_t i = 0; i < count; i++)
    if (*marks[i] != dialect->point && strncmp(text, marks[i], strlen(marks[i])) == 0)
      return marks[i];
  return NULL;
}

static size_t count_digits(const char *text) {
  return strspn(text, "0123456789");
}

rbf_grouping rbf_read_grouped(const rbf_dialect *dialect, rbf_cell cell, double *number) {
  int sign = cell.length > 0 && (*cell.start == '-' || *cell.start == '+');
  if (cell.length < 5 || cell.length >= LONGEST_GROUPED ||
      !isdigit((unsigned char)cell.start[sign]) || cell.start[sign] == '0')
    return RBF_UNGROUPED;
  char text[LONGEST_GROUPED] = "";
  memcpy(text, cell.start, cell.length);
  char *at = text + sign + count_digits(text + sign), *end = text + cell.length;
  const char *mark = at - text - sign <= 3 ? find_mark(dialect, cell.quoted, at) : NULL;
  size_t width = mark ? strlen(mark) : 0;
  int groups = 0;
  for (; mark && strncmp(at, mark, width) == 0 && count_digits(at + width) == 3;
       at += 3, groups++) {
    end -= width;
    memmove(at, at + width, end - at + 1);
  }
  double plain;
  if (groups == 0 || (at < end && *at != dialect->point) ||
      rbf_scan_number(text, dialect->point, &plain) != end)
    return RBF_UNGROUPED;
  *number = plain;
  return groups == 1 && at == end && strchr(",.", *mark) ? RBF_PERHAPS_GROUPED : RBF_GROUPED;
}
