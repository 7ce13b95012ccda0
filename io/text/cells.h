/* The lines and cells of delimited text. Every text here ends in a newline. */
#ifndef RBF_IO_TEXT_CELLS_H
#define RBF_IO_TEXT_CELLS_H

#include "core/context.h"

/* A quote that is not closed within this many bytes is an ordinary character. */
enum { RBF_LONGEST_QUOTED = 1 << 16 };

typedef struct {
  char separator; /* ' ' stands for any run of spaces and tabs */
  char point;     /* the decimal mark */
  char newline;
  bool grouped; /* the other mark groups thousands, even in 1,234 */
} rbf_dialect;

/* Without its quotes and the blanks around it. */
typedef struct {
  const char *start;
  int length;
  bool quoted;
} rbf_cell;

typedef enum { RBF_CELL_EMPTY, RBF_CELL_MISSING, RBF_CELL_NUMBER, RBF_CELL_TEXT } rbf_cell_kind;

typedef struct {
  const char *at, *end;
  bool line_ended; /* `at` is then the start of the next line */
} rbf_cursor;

/* The next cell of a line that has not ended. */
rbf_cell rbf_next_cell(const rbf_dialect *dialect, rbf_cursor *cursor);

/* The start of the row after the one at `line`. A quoted cell may hold newlines. */
const char *rbf_next_row(const rbf_dialect *dialect, const char *line, const char *end);

/* *number is NaN unless the cell is a number. */
rbf_cell_kind rbf_read_cell(const rbf_dialect *dialect, rbf_cell cell, double *number);

/* Writes at most cell.length characters and a terminator, and returns the end of both. */
char *rbf_copy_cell(rbf_cell cell, char *text);

/* The length of the mark with which a comment or a GMT segment header starts; 0 for other lines. */
int rbf_comment_mark(const char *line);

int64_t rbf_count_lines(const char *start, const char *end, char newline);

#endif
