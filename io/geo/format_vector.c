/* Contour lines and spot heights as a table of points. */
#include "core/memory.h"
#include "core/text.h"
#include "io/formats.h"
#include "io/geo/features.h"

#include <rbfkit/crs.h>
#include <rbfkit/files.h>

#include <stdio.h>
#include <string.h>

/* The column that comes from the geometry and not from an attribute. */
enum { OWN_HEIGHT = -1, MOST_PARTS = 1000 };

static bool claims(const char *path, const rbf_options *options) {
  (void)options;
  return rbf_has_extension(path, RBF_VECTOR_EXTENSIONS);
}

static bool has_heights(const rbf_features *features) {
  for (int64_t i = 0; i < features->vertex_count; i++)
    if (!isnan(features->lines.vertices[3 * i + 2]))
      return true;
  return false;
}

/* The field that is named like a height, else the geometry's heights, else the only measurement. */
static rbf_status choose_value(rbf_context *context, const char *path, const rbf_features *features,
                               bool chosen_by_user, int *value) {
  int heights = 0, measures = 0, measure = 0;
  char names[400] = "";
  for (int field = 0; field < features->fields; field++) {
    const char *name = features->field_names[field];
    size_t used = strlen(names);
    snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
    if (rbf_is_one_of(name, strlen(name),
                      "z elev elevation height altitude alt level contour depth ele"))
      *value = field, heights++;
    else if (!rbf_is_one_of(name, strlen(name),
                            "id fid gid objectid ogc_fid cat x y lon lat shape_leng shape_length"))
      measure = field, measures++;
  }
  if (heights == 1)
    return RBF_OK;
  *value = has_heights(features) ? OWN_HEIGHT : measure;
  if (*value == OWN_HEIGHT || (heights == 0 && measures == 1) || (chosen_by_user && *names))
    return RBF_OK;
  if (!*names)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s has no heights and no numeric attribute", path);
  return RBF_FAIL(context, RBF_BAD_DATA, "%s: say which attribute is the height, with --values: %s",
                  path, names);
}

/* Half the mean distance between the lines, so that long straight stretches still hold the surface.
 */
static double longest_step(const rbf_lines *lines) {
  double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY}, length = 0;
  for (int64_t line = 0; line < lines->count; line++)
    for (int64_t i = lines->starts[line]; i < lines->starts[line + 1]; i++) {
      const double *vertex = lines->vertices + 3 * i;
      for (int axis = 0; axis < 2; axis++)
        low[axis] = fmin(low[axis], vertex[axis]), high[axis] = fmax(high[axis], vertex[axis]);
      if (i > lines->starts[line])
        length += hypot(vertex[0] - vertex[-3], vertex[1] - vertex[-2]);
    }
  return 0.5 * (high[0] - low[0]) * (high[1] - low[1]) / length;
}

/* Writes one column, of a coordinate (0 to 2) or else of a field, and returns its length. */
static int64_t trace(const rbf_features *features, double step, bool geographic, int axis,
                     int field, double *column) {
  const rbf_lines *lines = &features->lines;
  int64_t count = 0;
  for (int64_t line = 0; line < lines->count; line++)
    for (int64_t i = lines->starts[line]; i < lines->starts[line + 1]; i++) {
      const double *from = lines->vertices + 3 * i,
                   *to = i + 1 < lines->starts[line + 1] ? from + 3 : from;
      double steps = ceil(hypot(to[0] - from[0], to[1] - from[1]) / step);
      bool wraps = geographic && fabs(to[0] - from[0]) > 180;
      int parts = steps > 1 && step > 0 && !wraps ? (int)fmin(steps, MOST_PARTS) : 1;
      for (int part = 0; column && part < parts; part++)
        column[count + part] = field != OWN_HEIGHT
                                   ? features->attributes[line * features->fields + field]
                                   : from[axis] + (to[axis] - from[axis]) * part / parts;
      count += parts;
    }
  return count;
}

static rbf_status tabulate(rbf_context *context, const char *path, const rbf_options *options,
                           rbf_features *features, rbf_table *table) {
  int value = OWN_HEIGHT;
  RBF_TRY(rbf_features_read(context, path, options->layer.text, features));
  RBF_TRY(choose_value(context, path, features, options->values.text != NULL, &value));
  RBF_TRY(rbf_crs_is_geographic(context, features->lines.crs, &table->geographic));
  double step = longest_step(&features->lines), *column;
  table->rows = trace(features, step, table->geographic, 0, OWN_HEIGHT, NULL);
  for (int axis = 0; axis < 2; axis++) {
    RBF_TRY(rbf_table_add(context, table, axis ? "y" : "x", NULL, &column));
    trace(features, step, table->geographic, axis, OWN_HEIGHT, column);
  }
  /* The value comes first, and the other columns follow for --values and --where. */
  for (int turn = OWN_HEIGHT - 1; turn < features->fields; turn++) {
    int field = turn < OWN_HEIGHT ? value : turn;
    const char *name = field == OWN_HEIGHT ? "z" : features->field_names[field];
    if (turn >= OWN_HEIGHT &&
        (rbf_table_find(table, name) >= 0 || !(options->values.text || options->where.text)))
      continue;
    RBF_TRY(rbf_table_add(context, table, name, NULL, &column));
    trace(features, step, table->geographic, 2, field, column);
  }
  table->named = true;
  table->dims = 2;
  table->outputs = 1;
  table->crs = features->lines.crs;
  features->lines.crs = NULL;
  return RBF_OK;
}

static rbf_status read_vertices(rbf_context *context, const char *path, const rbf_options *options,
                                rbf_table *table, rbf_record *report) {
  (void)report;
  rbf_features features = {0};
  rbf_status status = tabulate(context, path, options, &features, table);
  rbf_features_clear(&features);
  return status;
}

static rbf_status describe(rbf_context *context, const char *path, const rbf_options *options,
                           rbf_record *description) {
  rbf_features features = {0};
  rbf_status status = rbf_features_read(context, path, options->layer.text, &features);
  rbf_record_put_text(description, "format", "vector");
  rbf_record_put_integer(description, "shapes", features.lines.count);
  rbf_record_put_integer(description, "vertices", features.vertex_count);
  for (int field = 0; status == RBF_OK && field < features.fields; field++)
    rbf_record_append(description, "attributes", "%s", features.field_names[field]);
  int value = OWN_HEIGHT;
  if (status == RBF_OK && choose_value(context, path, &features, false, &value) == RBF_OK)
    rbf_record_put_text(description, "values",
                        value == OWN_HEIGHT ? "z" : features.field_names[value]);
  else if (status == RBF_OK)
    rbf_record_append(description, "notices", "%s", context->message);
  if (features.lines.crs)
    rbf_record_put_text(description, "crs", features.lines.crs);
  rbf_features_clear(&features);
  return status;
}

const rbf_file_format rbf_file_format_vector = {claims, read_vertices, describe};
