#include "io/text/layout.h"

#include "io/table/names.h"
#include "io/text/dialect.h"

#include <ctype.h>
#include <string.h>

enum { HEADER_AUTO, HEADER_YES, HEADER_NO };

/* Column by column, how far numbers outnumber texts. Later rows weigh more than titles. */
static void weigh_columns(const rbf_sample *text, const rbf_text_layout *layout, int *numeric) {
  for (int i = 0; i < text->count; i++) {
    rbf_cursor cursor = {text->rows[i], text->end, false};
    for (int column = 0; column < layout->count && !cursor.line_ended; column++) {
      double number;
      rbf_cell cell = rbf_next_cell(&layout->dialect, &cursor);
      rbf_cell_kind kind = rbf_read_cell(&layout->dialect, cell, &number);
      numeric[column] += kind == RBF_CELL_NUMBER ? 4 * (i + 1) : kind == RBF_CELL_TEXT ? -i : 0;
    }
  }
}

/* What a row holds in the numeric columns. */
typedef struct {
  int cells, filled, numbers, texts, known_names;
  bool starts_with_word;
} row_kinds;

static row_kinds classify(const rbf_text_layout *layout, const int *numeric, const char *line,
                          const char *end) {
  row_kinds row = {0};
  for (rbf_cursor cursor = {line, end, false}; !cursor.line_ended; row.cells++) {
    double number;
    rbf_cell cell = rbf_next_cell(&layout->dialect, &cursor);
    rbf_cell_kind kind = rbf_read_cell(&layout->dialect, cell, &number);
    row.filled += kind != RBF_CELL_EMPTY;
    row.known_names +=
        kind == RBF_CELL_TEXT && rbf_role_of(cell.start, cell.length).role != RBF_NO_ROLE;
    if (row.cells >= layout->count || numeric[row.cells] <= 0)
      continue;
    if (row.numbers + row.texts == 0 && kind == RBF_CELL_TEXT)
      row.starts_with_word = isalpha((unsigned char)*cell.start);
    row.numbers += kind == RBF_CELL_NUMBER;
    row.texts += kind == RBF_CELL_TEXT;
  }
  return row;
}

/* pandas heads unnamed columns "0,1,2", and writes all its floats with a decimal point. */
static bool is_numbered_header(const rbf_sample *text, const rbf_text_layout *layout) {
  if (text->count < 3 || layout->count < 2 || layout->dialect.separator != ',')
    return false;
  int indexed = *text->rows[0] == ',';
  for (int i = 0; i < text->count; i++) {
    rbf_cursor cursor = {text->rows[i], text->end, false};
    for (int column = -indexed; !cursor.line_ended; column++) {
      double number;
      rbf_cell cell = rbf_next_cell(&layout->dialect, &cursor);
      bool whole = rbf_read_cell(&layout->dialect, cell, &number) == RBF_CELL_NUMBER &&
                   (int)strspn(cell.start, "-0123456789") >= cell.length;
      if (column >= 0 && (i == 0 ? !whole || number != column : whole))
        return false;
    }
  }
  return true;
}

/* A header may lack the name of a first column of row names, as R writes it, and a last empty one.
 */
static bool fits_header(const rbf_text_layout *layout, row_kinds row) {
  int count = layout->count;
  bool spaced = layout->dialect.separator == ' ';
  return row.cells >= count - (!spaced || row.known_names > 1) && row.filled <= count &&
         2 * row.filled > count - (count == 2);
}

/* Finds the header, if any, and returns the index of the first row of data. */
static int find_header(const rbf_sample *text, const rbf_text_layout *layout, const int *numeric,
                       const char **header) {
  int best = -1;
  for (int i = 0; i < text->count; i++) {
    row_kinds row = classify(layout, numeric, text->rows[i], text->end);
    bool full = row.cells >= layout->count && row.filled <= layout->count;
    /* Columns may be named after years: x,y,2001,2002. */
    bool words = row.numbers == 0 ? row.texts > 0 || (!*header && i + 1 == text->count)
                                  : row.starts_with_word && (row.texts > 1 || row.known_names);
    /* A spreadsheet pads a title with empty cells. */
    if (!*header && row.filled == 1 && row.numbers == 0 && layout->text_first && layout->count > 2)
      continue;
    if (!words && (full || (best >= RBF_SAMPLE_ROWS && row.numbers && !row.texts)))
      return i;
    int merit =
        RBF_SAMPLE_ROWS * row.known_names + (row.numbers == 0) + (row.filled == layout->count);
    if (words && fits_header(layout, row) && merit >= best) {
      best = merit;
      *header = text->rows[i];
    }
  }
  return text->count;
}

/* numpy and CloudCompare write the header as the last comment before the data. */
static const char *commented_header(const rbf_sample *text, const rbf_text_layout *layout,
                                    const int *numeric, const char *data) {
  const char *header = NULL;
  int best = 0;
  for (const char *line = text->start; line < data;
       line = rbf_next_row(&layout->dialect, line, text->end)) {
    int mark = rbf_comment_mark(line);
    if (!mark || line[mark - 1] == '>')
      continue;
    row_kinds row = classify(layout, numeric, line + mark, text->end);
    if (row.filled == layout->count && row.numbers == 0 && row.known_names >= best) {
      best = row.known_names;
      header = line + mark;
    }
  }
  return header;
}

static rbf_status keep_names(rbf_context *context, const rbf_sample *text, const char *header,
                             const char *data, rbf_text_layout *layout) {
  const rbf_dialect *dialect = &layout->dialect;
  int64_t length = rbf_next_row(dialect, header, text->end) - header;
  char *line = RBF_ZEROS(&layout->pool, length + 1, char);
  char *storage = RBF_ZEROS(&layout->pool, length + layout->count + 1, char);
  layout->names = RBF_TAKE(&layout->pool, layout->count, char *);
  RBF_TRY(rbf_pool_check(context, &layout->pool));
  layout->header = memcpy(line, header, length);
  int cells = rbf_measure_row(dialect, header, text->end).cells;
  bool row_names = cells < layout->count && data < text->end &&
                   rbf_measure_row(dialect, data, text->end).filled == layout->count;
  rbf_cursor cursor = {header, text->end, false};
  for (int i = 0; i < layout->count; i++) {
    bool absent = cursor.line_ended || (i == 0 && row_names);
    layout->names[i] = storage;
    storage = rbf_copy_cell(absent ? (rbf_cell){0} : rbf_next_cell(dialect, &cursor), storage);
  }
  return RBF_OK;
}

static void note_skipped(const rbf_scan *scan, const rbf_sample *text, int first,
                         const char *header) {
  int skipped = 0;
  const char *example = NULL;
  for (int i = first - 1; i >= 0; i--)
    if (text->rows[i] != header) {
      skipped++;
      example = text->rows[i];
    }
  if (skipped)
    rbf_record_append(scan->report, "notices", "%s: passed over %d line%s above the data: '%.*s'",
                      scan->name, skipped, skipped > 1 ? "s" : "",
                      (int)RBF_MIN(strcspn(example, "\r\n"), 60), example);
}

static rbf_status place_header(rbf_context *context, const rbf_scan *scan, const rbf_sample *text,
                               const char **start, rbf_text_layout *layout) {
  int *numeric = RBF_ZEROS(&layout->pool, layout->count, int);
  RBF_TRY(rbf_pool_check(context, &layout->pool));
  weigh_columns(text, layout, numeric);
  layout->text_first = numeric[0] < 0;
  int asked = (int)scan->options->header.number, first = 0;
  const char *header = NULL;
  if (asked == HEADER_YES || (asked == HEADER_AUTO && is_numbered_header(text, layout)))
    header = text->rows[first++];
  else if (asked == HEADER_AUTO)
    first = find_header(text, layout, numeric, &header);
  if (first == text->count && text->count > 1)
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "%s has no rows of numbers near its start; if they come later, give --skip N",
                    scan->name);
  note_skipped(scan, text, first, header);
  *start = first < text->count ? text->rows[first] : text->end;
  if (header && layout->text_first && text->rows[first - 1] == header)
    *start = rbf_next_row(&layout->dialect, header, text->end);
  if (!header && asked == HEADER_AUTO)
    header = commented_header(text, layout, numeric, *start);
  return header ? keep_names(context, text, header, *start, layout) : RBF_OK;
}

rbf_status rbf_find_layout(rbf_context *context, const rbf_scan *scan, const char **start,
                           const char *end, rbf_text_layout *layout) {
  rbf_sample text = {.start = *start, .end = end, .first_line = 1};
  for (; text.first_line <= (int64_t)scan->options->skip.number && text.start < end;
       text.first_line++)
    text.start = (const char *)memchr(text.start, layout->dialect.newline, end - text.start) + 1;
  RBF_TRY(rbf_find_dialect(context, scan, &text, &layout->dialect, &layout->count));
  return place_header(context, scan, &text, start, layout);
}
