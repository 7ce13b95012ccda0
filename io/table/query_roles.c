/* Which of a table's columns are the coordinates that a model needs. */
#include "io/table/chooser.h"

#include <string.h>

/* The column with the same name as a model's coordinate, or the same meaning; or -1. */
static int find_like(const rbf_chooser *choice, const char *name) {
  int column = rbf_table_find(choice->table, name);
  rbf_role role = rbf_role_of(name, strlen(name)).role;
  if (column >= 0 || !role || role == RBF_ROLE_ROW_NUMBER || role == RBF_ROLE_HEIGHT)
    return column;
  return rbf_find_role(choice, role);
}

/* Takes the columns with the model's names if all are there. Positions stand in for names only when
 * no name contradicts them. */
static rbf_status match_names(rbf_context *context, rbf_chooser *choice, int dims,
                              char *const *names) {
  int found[RBF_MAX_DIMS], absent = -1, moved = -1;
  for (int i = 0; i < dims; i++) {
    found[i] = find_like(choice, names[i]);
    for (int j = 0; j < i; j++)
      found[i] = found[j] == found[i] ? -1 : found[i];
    absent = found[i] < 0 ? i : absent;
    moved = found[i] >= 0 && found[i] != i ? i : moved;
  }
  if (absent >= 0 && moved >= 0)
    return RBF_FAIL(
        context, RBF_BAD_DATA,
        "%s has the model's column '%s' but not its '%s'; name the %d coordinates with --coords",
        choice->table->source, names[moved], names[absent], dims);
  for (int i = 0; absent < 0 && i < dims; i++)
    rbf_take_coord(choice, found[i]);
  return RBF_OK;
}

static rbf_status first_columns(rbf_context *context, rbf_chooser *choice, int dims) {
  const rbf_table *table = choice->table;
  int pair[2];
  if (table->dims && table->dims < dims && table->outputs == 0)
    choice->free_count = table->dims;
  if (!table->dims)
    rbf_drop_row_numbers(choice, dims, dims + 1);
  if (choice->free_count < dims || (table->dims > dims && table->outputs))
    return RBF_FAIL(context, RBF_BAD_DATA, "%s has %d coordinate%s a point, and the model needs %d",
                    table->source, table->dims ? table->dims : choice->free_count,
                    choice->free_count == 1 ? "" : "s", dims);
  if (dims >= 2 && dims <= 3 && rbf_find_pair(choice, pair) &&
      (table->unordered || (dims == 2 && RBF_MAX(pair[0], pair[1]) > choice->free[1]))) {
    rbf_take_coord(choice, pair[0]);
    rbf_take_coord(choice, pair[1]);
    if (dims == 3 && rbf_find_role(choice, RBF_ROLE_Z) >= 0)
      rbf_take_coord(choice, rbf_find_role(choice, RBF_ROLE_Z));
  }
  if (table->unordered && choice->roles->dims < dims && choice->free_count > 1)
    return rbf_refuse_order(context, choice);
  while (choice->roles->dims < dims)
    rbf_take_coord(choice, choice->free[0]);
  return RBF_OK;
}

rbf_status rbf_choose_query_roles(rbf_context *context, const rbf_table *table,
                                  const rbf_options *options, const rbf_model *model,
                                  rbf_roles *roles, rbf_record *report) {
  rbf_chooser choice = {table, options, false, roles, report, 0, NULL};
  RBF_TRY(rbf_start_choosing(context, &choice));
  int dims = rbf_model_dims(model);
  const rbf_record *contents = rbf_model_contents(model);
  const rbf_entry *names = rbf_record_find(contents, "coord_names");
  if (roles->dims && roles->dims != dims)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "--coords names %d columns, and the model needs %d",
                    roles->dims, dims);
  if (!roles->dims && names && table->named && dims <= RBF_MAX_DIMS)
    RBF_TRY(match_names(context, &choice, dims, names->data));
  if (!roles->dims)
    RBF_TRY(first_columns(context, &choice, dims));
  if (rbf_record_number(contents, "geographic") > 0)
    rbf_order_geographic(table, roles);
  return RBF_OK;
}
