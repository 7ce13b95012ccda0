/* The columns that have no role yet, and the steps that give them one. */
#ifndef RBF_IO_TABLE_CHOOSER_H
#define RBF_IO_TABLE_CHOOSER_H

#include "io/table/names.h"
#include "io/table/roles.h"

typedef struct {
  const rbf_table *table;
  const rbf_options *options;
  bool planar;
  rbf_roles *roles;
  rbf_record *report;
  int free_count;
  int *free; /* the numeric columns that have no role yet, in order */
} rbf_chooser;

rbf_role rbf_role_at(const rbf_table *table, int index);
bool rbf_column_is_empty(const rbf_table *table, int index);

/* A number gone wrong leaves its column numeric, so that it is reported and not passed over. A
 * separator at the end of each line makes a column with neither name nor numbers. */
bool rbf_column_is_numeric(const rbf_table *table, int index);

void rbf_withdraw_column(rbf_chooser *choice, int column);
void rbf_take_coord(rbf_chooser *choice, int column);

/* The one free column with this role, plain names first; -1 if there is none or a choice. */
int rbf_find_role(const rbf_chooser *choice, rbf_role role);

bool rbf_find_pair(const rbf_chooser *choice, int pair[2]);

/* Sets aside the columns that number the rows, as long as `needed` others remain. One that has no
 * such name must count them exactly, come first, and leave a whole survey of `survey` columns. */
void rbf_drop_row_numbers(rbf_chooser *choice, int needed, int survey);

rbf_status rbf_refuse_order(rbf_context *context, const rbf_chooser *choice);
rbf_status rbf_take_listed(rbf_context *context, rbf_chooser *choice, const char *list,
                           int *indices, int *count);
rbf_status rbf_start_choosing(rbf_context *context, rbf_chooser *choice);

/* Longitude goes first, wherever the two stand. */
void rbf_order_geographic(const rbf_table *table, rbf_roles *roles);

#endif
