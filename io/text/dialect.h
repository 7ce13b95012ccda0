/* Finding a text's separator and decimal mark from its first rows. */
#ifndef RBF_IO_TEXT_DIALECT_H
#define RBF_IO_TEXT_DIALECT_H

#include "io/table/scan.h"
#include "io/text/cells.h"

enum { RBF_SAMPLE_ROWS = 200 };

typedef struct {
  const char *start, *end; /* of the text */
  int count;
  const char *rows[RBF_SAMPLE_ROWS]; /* the first lines that are neither blank nor comments */
  int64_t first_line;
} rbf_sample;

typedef struct {
  int cells, filled; /* all of them, and up to the last that is not empty */
  int64_t digits;    /* in cells that are numbers */
} rbf_row_shape;

rbf_row_shape rbf_measure_row(const rbf_dialect *dialect, const char *line, const char *end);

/* Completes a dialect whose newline is set, takes the sample's rows and counts a row's cells. */
rbf_status rbf_find_dialect(rbf_context *context, const rbf_scan *scan, rbf_sample *text,
                            rbf_dialect *dialect, int *columns);

#endif
