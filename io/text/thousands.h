/* Numbers whose thousands are grouped: 1,234.5, 1.234,5, 1 234,5 and 1'234.5. */
#ifndef RBF_IO_TEXT_THOUSANDS_H
#define RBF_IO_TEXT_THOUSANDS_H

#include "io/text/cells.h"

typedef enum {
  RBF_UNGROUPED,
  RBF_PERHAPS_GROUPED, /* 1,234, which is also a number with the other decimal mark */
  RBF_GROUPED
} rbf_grouping;

/* Sets *number unless the cell is RBF_UNGROUPED under the dialect's decimal mark. */
rbf_grouping rbf_read_grouped(const rbf_dialect *dialect, rbf_cell cell, double *number);

#endif
