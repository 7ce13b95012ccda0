#include "io/table/roles.h"

#include "io/table/chooser.h"

static void take_value(rbf_chooser *choice, int column) {
  choice->roles->values[choice->roles->outputs++] = column;
  rbf_withdraw_column(choice, column);
}

static rbf_status refuse_count(rbf_context *context, const rbf_chooser *choice, const char *needs) {
  const rbf_table *table = choice->table;
  char names[RBF_NAMES_LENGTH];
  int numeric = 0;
  for (int i = 0; i < table->count; i++)
    numeric += rbf_column_is_numeric(table, i);
  return RBF_FAIL(context, RBF_BAD_DATA, "%s has %d numeric column%s among %s, too few for %s",
                  table->source, numeric, numeric == 1 ? "" : "s",
                  rbf_table_names(table, table->count, NULL, names), needs);
}

static rbf_status coords_by_position(rbf_context *context, rbf_chooser *choice) {
  rbf_roles *roles = choice->roles;
  int values = roles->outputs == 0, least = choice->planar ? 2 : 1;
  rbf_drop_row_numbers(choice, least + values, 2 + values);
  if (choice->free_count < least + values)
    return refuse_count(context, choice,
                        choice->planar ? "x, y and a value" : "a coordinate and a value");
  if (choice->table->unordered)
    return rbf_refuse_order(context, choice);
  const rbf_column *last = &choice->table->columns[choice->table->count - 1];
  if (values && !choice->planar && last->labels && !last->first_text)
    rbf_record_append(choice->report, "notices",
                      "%s: the last column, %s, holds text and is not used", choice->table->source,
                      last->name);
  for (int dims = choice->planar ? 2 : choice->free_count - values; roles->dims < dims;)
    rbf_take_coord(choice, choice->free[0]);
  if (values)
    take_value(choice, choice->free[0]);
  return RBF_OK;
}

static rbf_status choose_coords(rbf_context *context, rbf_chooser *choice) {
  const rbf_table *table = choice->table;
  bool valued = choice->roles->outputs > 0;
  int pair[2];
  if (table->dims > 0 && (table->dims == 2 || !choice->planar || table->outputs > 0)) {
    for (int i = 0; i < table->dims; i++)
      rbf_take_coord(choice, i);
    return RBF_OK;
  }
  /* A table of x and y alone is a curve. */
  if (!rbf_find_pair(choice, pair) || (!valued && !choice->planar && choice->free_count == 2 &&
                                       rbf_role_at(table, pair[0]) == RBF_ROLE_X)) {
    if (table->unordered && !valued && !choice->planar && choice->free_count == 2 &&
        rbf_find_pair(choice, pair)) {
      rbf_take_coord(choice, pair[0]);
      return RBF_OK;
    }
    return coords_by_position(context, choice);
  }
  rbf_take_coord(choice, pair[0]);
  rbf_take_coord(choice, pair[1]);
  int z = rbf_find_role(choice, RBF_ROLE_Z);
  if (valued && !choice->planar && z >= 0 && rbf_role_at(table, pair[0]) == RBF_ROLE_X) {
    rbf_take_coord(choice, z);
    rbf_record_append(choice->report, "notices",
                      "%s: %s is a third coordinate; --coords %s,%s leaves it out", table->source,
                      table->columns[z].name, table->columns[pair[0]].name,
                      table->columns[pair[1]].name);
  }
  return RBF_OK;
}

static rbf_status refuse_values(rbf_context *context, const rbf_chooser *choice, int height) {
  const rbf_table *table = choice->table;
  char coords[RBF_NAMES_LENGTH], others[RBF_NAMES_LENGTH];
  rbf_table_names(table, choice->roles->dims, choice->roles->coords, coords);
  rbf_table_names(table, choice->free_count, choice->free, others);
  const char *last = table->columns[choice->free[choice->free_count - 1]].name;
  const char *first = table->columns[height >= 0 ? height : choice->free[0]].name;
  if (height >= 0 && choice->free_count == 2)
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "%s leaves a choice of columns; give --coords %s --values %s for a surface, or "
                    "--coords %s,%s --values %s for a volume",
                    table->source, coords, first, coords, first,
                    table->columns[choice->free[choice->free[0] == height]].name);
  return RBF_FAIL(context, RBF_BAD_DATA,
                  "%s leaves a choice of values; give one, as in --coords %s --values %s, or "
                  "several, as in --values %s",
                  table->source, coords, height >= 0 ? first : last, others);
}

static rbf_status choose_values(rbf_context *context, rbf_chooser *choice) {
  const rbf_table *table = choice->table;
  for (int i = table->dims; i < table->dims + table->outputs; i++)
    for (int at = 0; at < choice->free_count; at++)
      if (choice->free[at] == i)
        take_value(choice, i);
  if (choice->roles->outputs)
    return RBF_OK;
  rbf_drop_row_numbers(choice, 1, 1);
  for (int i = choice->free_count - 1; i >= 0 && choice->free_count > 1; i--)
    if (!rbf_role_at(table, choice->free[i]) && rbf_column_is_empty(table, choice->free[i]))
      rbf_withdraw_column(choice, choice->free[i]);
  if (choice->free_count == 0)
    return refuse_count(context, choice, "coordinates and a value");
  int height = rbf_find_role(choice, RBF_ROLE_Z);
  height = height >= 0 ? height : rbf_find_role(choice, RBF_ROLE_HEIGHT);
  if (choice->free_count == 1 || !table->named)
    take_value(choice, choice->free[choice->planar ? 0 : choice->free_count - 1]);
  else if (height >= 0 && (choice->planar || choice->options->coords.text))
    take_value(choice, height);
  else
    return refuse_values(context, choice, height);
  return RBF_OK;
}

static rbf_status select_extra(rbf_context *context, rbf_chooser *choice, const char *option,
                               int *index) {
  const char *item = rbf_options_text(choice->options, option);
  if (item)
    RBF_TRY(rbf_table_select_one(context, choice->table, option, item, index));
  rbf_withdraw_column(choice, *index);
  return RBF_OK;
}

/* A column that filters the rows is a flag, unless it is needed or has a role's name. */
static rbf_status drop_tested(rbf_context *context, rbf_chooser *choice) {
  for (const char *tests = choice->options->where.text; tests;) {
    rbf_test test;
    int column;
    RBF_TRY(rbf_next_test(context, &tests, &test));
    RBF_TRY(rbf_table_select_one(context, choice->table, "where", test.column, &column));
    bool flag = test.less == test.greater || column >= 3;
    if (flag && choice->table->named && !choice->table->dims &&
        !rbf_role_at(choice->table, column) &&
        choice->free_count + choice->roles->dims + choice->roles->outputs > 3)
      rbf_withdraw_column(choice, column);
  }
  return RBF_OK;
}

static rbf_status check_roles(rbf_context *context, const rbf_chooser *choice) {
  const rbf_roles *roles = choice->roles;
  const rbf_table *table = choice->table;
  if ((choice->planar && roles->dims != 2) || roles->dims > RBF_MAX_DIMS)
    return RBF_FAIL(context, choice->options->coords.text ? RBF_BAD_ARGUMENT : RBF_BAD_DATA,
                    "%s gives %d coordinates, and %s %d; name them with --coords", table->source,
                    roles->dims, choice->planar ? "a grid needs" : "the most allowed is",
                    choice->planar ? 2 : RBF_MAX_DIMS);
  for (int i = 0; choice->options->coords.text && i < roles->dims; i++)
    for (int j = 0; j < roles->outputs; j++)
      if (roles->coords[i] == roles->values[j])
        return RBF_FAIL(context, RBF_BAD_ARGUMENT, "%s: column %s is both a coordinate and a value",
                        table->source, table->columns[roles->values[j]].name);
  return RBF_OK;
}

rbf_status rbf_choose_roles(rbf_context *context, const rbf_table *table,
                            const rbf_options *options, rbf_point_shape shape, rbf_roles *roles,
                            rbf_record *report) {
  rbf_chooser choice = {table, options, shape == RBF_PLANAR, roles, report, 0, NULL};
  RBF_TRY(rbf_start_choosing(context, &choice));
  RBF_TRY(rbf_take_listed(context, &choice, options->values.text, roles->values, &roles->outputs));
  RBF_TRY(select_extra(context, &choice, "smoothing-column", &roles->smoothing));
  RBF_TRY(select_extra(context, &choice, "error-column", &roles->errors));
  RBF_TRY(drop_tested(context, &choice));
  if (roles->dims == 0)
    RBF_TRY(choose_coords(context, &choice));
  if (roles->outputs == 0)
    RBF_TRY(choose_values(context, &choice));
  rbf_order_geographic(table, roles);
  return check_roles(context, &choice);
}

void rbf_report_columns(rbf_record *report, const char *name, const rbf_table *table, int count,
                        const int *indices, bool units) {
  bool any = !units;
  for (int i = 0; i < count; i++)
    any |= table->columns[indices[i]].units != NULL;
  if (any)
    rbf_record_reserve(report, name, RBF_TEXT, 1, 0, 1);
  for (int i = 0; any && i < count; i++) {
    const rbf_column *column = &table->columns[indices[i]];
    rbf_record_append(report, name, "%s",
                      !units          ? column->name
                      : column->units ? column->units
                                      : "");
  }
}
