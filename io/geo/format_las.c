/* LAS and LAZ as a table of the points in the wanted classes. */
#include "core/number.h"
#include "core/range.h"
#include "io/formats.h"
#include "io/geo/las.h"

#include <rbfkit/files.h>
#include <rbfkit/points.h>

#include <stdio.h>
#include <string.h>

enum { GROUND = 2, LOW_NOISE = 7, HIGH_NOISE = 18, CLASSES = RBF_LAS_WITHHELD };

typedef struct {
  int64_t counts[CLASSES + 1];
  bool wanted[CLASSES + 1];
} census;

static bool claims(const char *path, const rbf_options *options) {
  (void)options;
  return rbf_has_extension(path, "las laz");
}

static rbf_status choose_classes(rbf_context *context, const char *text, census *classes) {
  bool all = text && strcasecmp(text, "all") == 0;
  for (int number = 0; number < CLASSES && (all || !text); number++)
    classes->wanted[number] =
        all ||
        (classes->counts[GROUND] ? number == GROUND : number != LOW_NOISE && number != HIGH_NOISE);
  double numbers[CLASSES];
  int count = all || !text ? 0 : rbf_parse_numbers(text, ", ", numbers, CLASSES);
  for (int i = 0; i < count; i++)
    if (numbers[i] >= 0 && numbers[i] < CLASSES && numbers[i] == floor(numbers[i]))
      classes->wanted[(int)numbers[i]] = true;
    else
      count = -1;
  if (count < 0)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "--class takes numbers from 0 to 255, or all, not '%s'", text);
  return RBF_OK;
}

static void list_classes(const census *classes, char *text, size_t size) {
  size_t used = 0;
  *text = '\0';
  for (int number = 0; number < CLASSES && used < size; number++)
    if (classes->counts[number])
      used += snprintf(text + used, size - used, "%s%d (%lld)", used ? ", " : "", number,
                       (long long)classes->counts[number]);
}

static rbf_status add_columns(rbf_context *context, const rbf_las *las, bool attributes,
                              rbf_table *table, rbf_las_columns *columns, double **classification) {
  static const char *const names[] = {"x", "y", "z", "red", "green", "blue"};
  if (las->count > RBF_MAX_POINTS)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s has %lld points; the limit is %d", las->path,
                    (long long)las->count, RBF_MAX_POINTS);
  RBF_TRY(rbf_require_memory(context, (attributes ? 74 : 26) * (double)las->count, las->path));
  table->rows = las->count;
  for (int axis = 0; axis < 3; axis++)
    RBF_TRY(rbf_table_add(context, table, names[axis], axis == 2 ? las->z_units : NULL,
                          &columns->xyz[axis]));
  if (attributes) {
    RBF_TRY(rbf_table_add(context, table, "intensity", NULL, &columns->intensity));
    RBF_TRY(rbf_table_add(context, table, "return_number", NULL, &columns->return_number));
    RBF_TRY(rbf_table_add(context, table, "classification", NULL, classification));
  }
  for (int k = 0; attributes && rbf_las_colour_offset(las) && k < 3; k++)
    RBF_TRY(rbf_table_add(context, table, names[3 + k], NULL, &columns->colours[k]));
  table->named = true;
  table->dims = 2;
  table->outputs = 1;
  table->crs = las->crs ? strdup(las->crs) : NULL;
  return RBF_OK;
}

static rbf_status tabulate(rbf_context *context, const rbf_las *las, const rbf_options *options,
                           rbf_table *table, census *classes) {
  RBF_SCOPED_POOL(pool);
  rbf_las_columns columns = {0};
  double *classification = NULL;
  /* The other columns triple the memory, so they are read only when they may be wanted. */
  bool attributes = options->values.text || options->where.text || options->coords.text ||
                    (options->las_class.text && strcasecmp(options->las_class.text, "all") == 0);
  RBF_TRY(add_columns(context, las, attributes, table, &columns, &classification));
  columns.classes = RBF_TAKE(&pool, las->count, uint16_t);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_las_decode(context, las, &columns));
  for (int64_t i = 0; i < las->count; i++) {
    classes->counts[columns.classes[i]]++;
    if (classification)
      classification[i] = columns.classes[i];
  }
  RBF_TRY(choose_classes(context, options->las_class.text, classes));
  for (int k = 0; k < table->count; k++) {
    double *numbers = table->columns[k].numbers;
    table->rows = 0;
    for (int64_t i = 0; i < las->count; i++)
      if (classes->wanted[columns.classes[i]])
        numbers[table->rows++] = numbers[i];
  }
  return RBF_OK;
}

static rbf_status read_points(rbf_context *context, const char *path, const rbf_options *options,
                              rbf_table *table, rbf_record *report) {
  rbf_las las;
  census classes = {{0}, {false}};
  rbf_status status = rbf_las_open(context, path, &las);
  if (status == RBF_OK)
    status = tabulate(context, &las, options, table, &classes);
  rbf_las_close(&las);
  RBF_TRY(status);
  char listed[512];
  list_classes(&classes, listed, sizeof listed);
  if (table->rows == 0 && las.count > 0)
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "%s has no points of the wanted --class; its classes are %s", path, listed);
  if (report && !options->las_class.text && classes.counts[GROUND] && table->rows < las.count)
    rbf_record_append(report, "notices", "%s: using the %lld ground returns of %lld; see --class",
                      path, (long long)table->rows, (long long)las.count);
  if (report && !options->las_class.text && !classes.counts[GROUND])
    rbf_record_append(report, "notices",
                      "%s: no return is classified as ground, so all but noise are used", path);
  return RBF_OK;
}

static void put_bounds(const rbf_table *table, rbf_record *description) {
  double bounds[2][3];
  for (int axis = 0; axis < 3; axis++) {
    rbf_range range = rbf_value_range(table->rows, table->columns[axis].numbers);
    bounds[0][axis] = range.low, bounds[1][axis] = range.high;
  }
  rbf_record_put(description, &(rbf_entry){"bounds", RBF_REAL, 2, 2, 3, bounds});
}

static rbf_status describe(rbf_context *context, const char *path, const rbf_options *options,
                           rbf_record *description) {
  rbf_las las;
  rbf_table table = {0};
  census classes = {{0}, {false}};
  rbf_status status = rbf_las_open(context, path, &las);
  if (status == RBF_OK)
    status = tabulate(context, &las, options, &table, &classes);
  char text[512];
  snprintf(text, sizeof text, "%s 1.%d, point format %d", las.compressed ? "LAZ" : "LAS",
           las.minor_version, las.format);
  rbf_record_put_text(description, "format", text);
  rbf_record_put_integer(description, "rows", las.count);
  list_classes(&classes, text, sizeof text);
  rbf_record_put_text(description, "classes", text);
  rbf_record_put_integer(description, "points", table.rows);
  if (status == RBF_OK && table.rows > 0)
    put_bounds(&table, description);
  if (las.crs)
    rbf_record_put_text(description, "crs", las.crs);
  rbf_table_clear(&table);
  rbf_las_close(&las);
  return status;
}

const rbf_file_format rbf_file_format_las = {claims, read_points, describe};
