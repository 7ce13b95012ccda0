/* Which of a table's columns are coordinates and which are values. */
#ifndef RBF_IO_TABLE_ROLES_H
#define RBF_IO_TABLE_ROLES_H

#include "core/memory.h"
#include "io/table/scan.h"

#include <rbfkit/point_files.h>

typedef struct {
  int columns; /* of the table */
  int dims, outputs;
  int *coords, *values;  /* column indices */
  int smoothing, errors; /* a column index, or -1 */
  bool geographic;       /* by the columns' names or the file's word */
  rbf_pool pool;
} rbf_roles;

/* Both fill zeroed roles, whose pool the caller releases. */
rbf_status rbf_choose_roles(rbf_context *context, const rbf_table *table,
                            const rbf_options *options, rbf_point_shape shape, rbf_roles *roles,
                            rbf_record *report);
rbf_status rbf_choose_query_roles(rbf_context *context, const rbf_table *table,
                                  const rbf_options *options, const rbf_model *model,
                                  rbf_roles *roles, rbf_record *report);

/* Puts the columns' names, or units, as a list. Units are left out if no column has any. */
void rbf_report_columns(rbf_record *report, const char *name, const rbf_table *table, int count,
                        const int *indices, bool units);

#endif
