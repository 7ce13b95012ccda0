#include "io/table/roles.h"

#include "io/table/names.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_COUNTED_ROWS = 4 };

typedef struct {
  const rbf_table *table;
  const rbf_options *options;
  bool planar;
  rbf_roles *roles;
  rbf_record *report;
  int free_count;
  int *free; /* the numeric columns that have no role yet, in order */
} chooser;

static rbf_meaning meaning_of(const char *name) {
  return rbf_role_of(name, strlen(name));
}

static rbf_role role_at(const rbf_table *table, int index) {
  return meaning_of(table->columns[index].name).role;
}

static bool has_own_name(const rbf_table *table, int index) {
  char *end;
  return strtol(table->columns[index].name, &end, 10) != index + 1 || *end;
}

static bool is_empty(const rbf_table *table, int index) {
  for (int64_t row = 0; row < table->rows; row++)
    if (!isnan(table->columns[index].numbers[row]))
      return false;
  return table->rows > 0;
}

/* A number gone wrong leaves its column numeric, so that it is reported and not passed over. A
 * separator at the end of each line makes a column with neither name nor numbers. */
static bool is_numeric(const rbf_table *table, int index) {
  const rbf_column *column = &table->columns[index];
  if (column->labels)
    return column->first_text != NULL;
  return table->rows == 0 || has_own_name(table, index) || !is_empty(table, index);
}

static bool counts_rows(const rbf_table *table, int index) {
  const double *numbers = table->columns[index].numbers;
  for (int64_t row = 1; row < table->rows; row++)
    if (numbers[row] != numbers[row - 1] + 1)
      return false;
  return table->rows >= FEWEST_COUNTED_ROWS && numbers[0] == floor(numbers[0]);
}

bool rbf_table_numbers_rows(const rbf_table *table, int index) {
  return role_at(table, index) == RBF_ROLE_ROW_NUMBER ||
         (table->named && index == 0 && table->count > 1 && !has_own_name(table, 0) &&
          has_own_name(table, 1));
}

static void withdraw(chooser *choice, int column) {
  int kept = 0;
  for (int i = 0; i < choice->free_count; i++)
    if (choice->free[i] != column)
      choice->free[kept++] = choice->free[i];
  choice->free_count = kept;
}

static void take_coord(chooser *choice, int column) {
  choice->roles->coords[choice->roles->dims++] = column;
  withdraw(choice, column);
}

static void take_value(chooser *choice, int column) {
  choice->roles->values[choice->roles->outputs++] = column;
  withdraw(choice, column);
}

/* The one free column with this role, plain names first; -1 if there is none or a choice. */
static int find_role(const chooser *choice, rbf_role role) {
  int found[2] = {-1, -1}, count[2] = {0, 0};
  for (int i = 0; i < choice->free_count; i++) {
    rbf_meaning meaning = meaning_of(choice->table->columns[choice->free[i]].name);
    if (meaning.role == role) {
      found[meaning.plain] = choice->free[i];
      count[meaning.plain]++;
    }
  }
  int best = count[true] > 0;
  return count[best] == 1 ? found[best] : -1;
}

static bool find_pair(const chooser *choice, int pair[2]) {
  for (int role = RBF_ROLE_X; role <= RBF_ROLE_LONGITUDE; role += 2) {
    pair[0] = find_role(choice, (rbf_role)role);
    pair[1] = find_role(choice, (rbf_role)(role + 1));
    if (pair[0] >= 0 && pair[1] >= 0)
      return true;
  }
  return false;
}

/* Sets aside the columns that number the rows, as long as `needed` others remain. One that has no
 * such name must count them exactly, come first, and leave a whole survey of `survey` columns. */
static void drop_row_numbers(chooser *choice, int needed, int survey) {
  const rbf_table *table = choice->table;
  for (int i = choice->free_count - 1; i >= 0 && choice->free_count > needed; i--) {
    int column = choice->free[i];
    if (rbf_table_numbers_rows(table, column) ||
        (i == 0 && column == 0 && choice->free_count > survey && !role_at(table, column) &&
         counts_rows(table, column)))
      withdraw(choice, column);
  }
}

static rbf_status refuse_order(rbf_context *context, const chooser *choice) {
  char names[RBF_NAMES_LENGTH];
  return RBF_FAIL(context, RBF_BAD_DATA,
                  "%s does not show which of %s are the coordinates; name them with --coords A,B%s",
                  choice->table->source,
                  rbf_table_names(choice->table, choice->free_count, choice->free, names),
                  choice->roles->outputs ? "" : " and the values with --values");
}

static rbf_status refuse_count(rbf_context *context, const chooser *choice, const char *needs) {
  const rbf_table *table = choice->table;
  char names[RBF_NAMES_LENGTH];
  int numeric = 0;
  for (int i = 0; i < table->count; i++)
    numeric += is_numeric(table, i);
  return RBF_FAIL(context, RBF_BAD_DATA, "%s has %d numeric column%s among %s, too few for %s",
                  table->source, numeric, numeric == 1 ? "" : "s",
                  rbf_table_names(table, table->count, NULL, names), needs);
}

static rbf_status coords_by_position(rbf_context *context, chooser *choice) {
  rbf_roles *roles = choice->roles;
  int values = roles->outputs == 0, least = choice->planar ? 2 : 1;
  drop_row_numbers(choice, least + values, 2 + values);
  if (choice->free_count < least + values)
    return refuse_count(context, choice,
                        choice->planar ? "x, y and a value" : "a coordinate and a value");
  if (choice->table->unordered)
    return refuse_order(context, choice);
  const rbf_column *last = &choice->table->columns[choice->table->count - 1];
  if (values && !choice->planar && last->labels && !last->first_text)
    rbf_record_append(choice->report, "notices",
                      "%s: the last column, %s, holds text and is not used", choice->table->source,
                      last->name);
  for (int dims = choice->planar ? 2 : choice->free_count - values; roles->dims < dims;)
    take_coord(choice, choice->free[0]);
  if (values)
    take_value(choice, choice->free[0]);
  return RBF_OK;
}

static rbf_status choose_coords(rbf_context *context, chooser *choice) {
  const rbf_table *table = choice->table;
  bool valued = choice->roles->outputs > 0;
  int pair[2];
  if (table->dims > 0 && (table->dims == 2 || !choice->planar || table->outputs > 0)) {
    for (int i = 0; i < table->dims; i++)
      take_coord(choice, i);
    return RBF_OK;
  }
  /* A table of x and y alone is a curve. */
  if (!find_pair(choice, pair) || (!valued && !choice->planar && choice->free_count == 2 &&
                                   role_at(table, pair[0]) == RBF_ROLE_X)) {
    if (table->unordered && !valued && !choice->planar && choice->free_count == 2 &&
        find_pair(choice, pair)) {
      take_coord(choice, pair[0]);
      return RBF_OK;
    }
    return coords_by_position(context, choice);
  }
  take_coord(choice, pair[0]);
  take_coord(choice, pair[1]);
  int z = find_role(choice, RBF_ROLE_Z);
  if (valued && !choice->planar && z >= 0 && role_at(table, pair[0]) == RBF_ROLE_X) {
    take_coord(choice, z);
    rbf_record_append(choice->report, "notices",
                      "%s: %s is a third coordinate; --coords %s,%s leaves it out", table->source,
                      table->columns[z].name, table->columns[pair[0]].name,
                      table->columns[pair[1]].name);
  }
  return RBF_OK;
}

static rbf_status refuse_values(rbf_context *context, const chooser *choice, int height) {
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

static rbf_status choose_values(rbf_context *context, chooser *choice) {
  const rbf_table *table = choice->table;
  for (int i = table->dims; i < table->dims + table->outputs; i++)
    for (int at = 0; at < choice->free_count; at++)
      if (choice->free[at] == i)
        take_value(choice, i);
  if (choice->roles->outputs)
    return RBF_OK;
  drop_row_numbers(choice, 1, 1);
  for (int i = choice->free_count - 1; i >= 0 && choice->free_count > 1; i--)
    if (!role_at(table, choice->free[i]) && is_empty(table, choice->free[i]))
      withdraw(choice, choice->free[i]);
  if (choice->free_count == 0)
    return refuse_count(context, choice, "coordinates and a value");
  int height = find_role(choice, RBF_ROLE_Z);
  height = height >= 0 ? height : find_role(choice, RBF_ROLE_HEIGHT);
  if (choice->free_count == 1 || !table->named)
    take_value(choice, choice->free[choice->planar ? 0 : choice->free_count - 1]);
  else if (height >= 0 && (choice->planar || choice->options->coords.text))
    take_value(choice, height);
  else
    return refuse_values(context, choice, height);
  return RBF_OK;
}

static rbf_status select_list(rbf_context *context, chooser *choice, const char *list, int *indices,
                              int *count) {
  RBF_TRY(rbf_table_select(context, choice->table, list, indices, count));
  for (int i = 0; i < *count; i++)
    withdraw(choice, indices[i]);
  return RBF_OK;
}

static rbf_status select_extra(rbf_context *context, chooser *choice, const char *option,
                               int *index) {
  const char *item = rbf_options_text(choice->options, option);
  if (item)
    RBF_TRY(rbf_table_select_one(context, choice->table, option, item, index));
  withdraw(choice, *index);
  return RBF_OK;
}

/* A column that filters the rows is a flag, unless it is needed or has a role's name. */
static rbf_status drop_tested(rbf_context *context, chooser *choice) {
  for (const char *tests = choice->options->where.text; tests;) {
    rbf_test test;
    int column;
    RBF_TRY(rbf_next_test(context, &tests, &test));
    RBF_TRY(rbf_table_select_one(context, choice->table, "where", test.column, &column));
    bool flag = test.less == test.greater || column >= 3;
    if (flag && choice->table->named && !choice->table->dims && !role_at(choice->table, column) &&
        choice->free_count + choice->roles->dims + choice->roles->outputs > 3)
      withdraw(choice, column);
  }
  return RBF_OK;
}

static rbf_status start(rbf_context *context, chooser *choice) {
  const rbf_table *table = choice->table;
  rbf_roles *roles = choice->roles;
  roles->columns = table->count;
  roles->smoothing = roles->errors = -1;
  roles->coords = RBF_TAKE(&roles->pool, table->count, int);
  roles->values = RBF_TAKE(&roles->pool, table->count, int);
  choice->free = RBF_TAKE(&roles->pool, table->count, int);
  RBF_TRY(rbf_pool_check(context, &roles->pool));
  for (int i = 0; i < table->count; i++)
    if (is_numeric(table, i) || (role_at(table, i) && role_at(table, i) != RBF_ROLE_ROW_NUMBER))
      choice->free[choice->free_count++] = i;
  return select_list(context, choice, choice->options->coords.text, roles->coords, &roles->dims);
}

bool rbf_find_longitude_latitude(int count, const char *const *names, int at[2]) {
  at[0] = at[1] = -1;
  for (int i = 0; i < count; i++) {
    rbf_role role = meaning_of(names[i]).role;
    int axis = role == RBF_ROLE_LATITUDE;
    if ((axis || role == RBF_ROLE_LONGITUDE) && at[axis] < 0)
      at[axis] = i;
  }
  return at[0] >= 0 && at[1] >= 0;
}

/* Longitude goes first, wherever the two stand. */
static void order_geographic(const rbf_table *table, rbf_roles *roles) {
  const char *names[RBF_MAX_DIMS] = {0};
  int at[2], count = RBF_MIN(roles->dims, RBF_MAX_DIMS);
  for (int i = 0; i < count; i++)
    names[i] = table->columns[roles->coords[i]].name;
  if (!rbf_find_longitude_latitude(count, names, at)) {
    roles->geographic =
        table->geographic && roles->dims >= 2 && roles->coords[0] == 0 && roles->coords[1] == 1;
    return;
  }
  int longitude = roles->coords[at[0]], latitude = roles->coords[at[1]];
  for (int from = roles->dims - 1, to = from; from >= 0; from--)
    if (from != at[0] && from != at[1])
      roles->coords[to--] = roles->coords[from];
  roles->coords[0] = longitude;
  roles->coords[1] = latitude;
  roles->geographic = true;
}

static rbf_status check_roles(rbf_context *context, const chooser *choice) {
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
  chooser choice = {table, options, shape == RBF_PLANAR, roles, report, 0, NULL};
  RBF_TRY(start(context, &choice));
  RBF_TRY(select_list(context, &choice, options->values.text, roles->values, &roles->outputs));
  RBF_TRY(select_extra(context, &choice, "smoothing-column", &roles->smoothing));
  RBF_TRY(select_extra(context, &choice, "error-column", &roles->errors));
  RBF_TRY(drop_tested(context, &choice));
  if (roles->dims == 0)
    RBF_TRY(choose_coords(context, &choice));
  if (roles->outputs == 0)
    RBF_TRY(choose_values(context, &choice));
  order_geographic(table, roles);
  return check_roles(context, &choice);
}

/* The column with the same name as a model's coordinate, or the same meaning; or -1. */
static int find_like(const chooser *choice, const char *name) {
  int column = rbf_table_find(choice->table, name);
  rbf_role role = meaning_of(name).role;
  if (column >= 0 || !role || role == RBF_ROLE_ROW_NUMBER || role == RBF_ROLE_HEIGHT)
    return column;
  return find_role(choice, role);
}

/* Takes the columns with the model's names if all are there. Positions stand in for names only when
 * no name contradicts them. */
static rbf_status match_names(rbf_context *context, chooser *choice, int dims, char *const *names) {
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
    take_coord(choice, found[i]);
  return RBF_OK;
}

static rbf_status first_columns(rbf_context *context, chooser *choice, int dims) {
  const rbf_table *table = choice->table;
  int pair[2];
  if (table->dims && table->dims < dims && table->outputs == 0)
    choice->free_count = table->dims;
  if (!table->dims)
    drop_row_numbers(choice, dims, dims + 1);
  if (choice->free_count < dims || (table->dims > dims && table->outputs))
    return RBF_FAIL(context, RBF_BAD_DATA, "%s has %d coordinate%s a point, and the model needs %d",
                    table->source, table->dims ? table->dims : choice->free_count,
                    choice->free_count == 1 ? "" : "s", dims);
  if (dims >= 2 && dims <= 3 && find_pair(choice, pair) &&
      (table->unordered || (dims == 2 && RBF_MAX(pair[0], pair[1]) > choice->free[1]))) {
    take_coord(choice, pair[0]);
    take_coord(choice, pair[1]);
    if (dims == 3 && find_role(choice, RBF_ROLE_Z) >= 0)
      take_coord(choice, find_role(choice, RBF_ROLE_Z));
  }
  if (table->unordered && choice->roles->dims < dims && choice->free_count > 1)
    return refuse_order(context, choice);
  while (choice->roles->dims < dims)
    take_coord(choice, choice->free[0]);
  return RBF_OK;
}

rbf_status rbf_choose_query_roles(rbf_context *context, const rbf_table *table,
                                  const rbf_options *options, const rbf_model *model,
                                  rbf_roles *roles, rbf_record *report) {
  chooser choice = {table, options, false, roles, report, 0, NULL};
  RBF_TRY(start(context, &choice));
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
    order_geographic(table, roles);
  return RBF_OK;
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
