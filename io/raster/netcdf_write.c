#include "io/raster/netcdf.h"

#include "core/memory.h"
#include "core/number.h"
#include "io/geo/wkt.h"

#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool put_optional(hid_t object, const char *name, const char *text) {
  return !text || !*text || rbf_h5_put_text(object, name, text);
}

static hid_t create(hid_t file, const char *name, hid_t type, hid_t space, hid_t layout) {
  RBF_H5_ID creation = layout > 0 ? H5Pcopy(layout) : H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
  H5Pset_obj_track_times(creation, false);
  return H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

static hid_t create_scale(hid_t file, const char *name, hsize_t count, const double *values) {
  RBF_H5_ID space = H5Screate_simple(1, &count, NULL);
  hid_t scale = create(file, name, H5T_NATIVE_DOUBLE, space, 0);
  if (H5Dwrite(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
      H5DSset_scale(scale, name) >= 0)
    return scale;
  rbf_h5_release(&scale);
  return H5I_INVALID_HID;
}

static const char *listed(const rbf_record *notes, const char *name, int64_t index) {
  const rbf_entry *entry = rbf_record_find(notes, name);
  return entry && entry->type == RBF_TEXT && index < entry->rows ? ((char **)entry->data)[index]
                                                                 : NULL;
}

static const char *axis_units(const rbf_grid *header, const rbf_record *notes, int64_t axis) {
  const char *stated = listed(notes, "coord_units", axis);
  return stated && *stated ? stated : rbf_wkt_units(header->crs, false);
}

static bool describe_axis(hid_t scale, const rbf_grid *header, const rbf_record *notes,
                          int64_t axis) {
  static const char *const names[][2] = {{"projection_x_coordinate", "projection_y_coordinate"},
                                         {"longitude", "latitude"}};
  bool geographic = header->geometry.geographic;
  const char *units = axis ? "degrees_north" : "degrees_east";
  double region[4];
  rbf_geometry_region(&header->geometry, region);
  return rbf_h5_put_text(scale, "axis", axis ? "Y" : "X") &&
         rbf_h5_put_text(scale, "long_name",
                         geographic ? names[1][axis]
                         : axis     ? "y"
                                    : "x") &&
         rbf_h5_put_text(scale, "standard_name", names[geographic][axis]) &&
         put_optional(scale, "units", geographic ? units : axis_units(header, notes, axis)) &&
         rbf_h5_put_numbers(scale, "actual_range", H5T_NATIVE_DOUBLE, 2, region + 2 * axis);
}

static bool parse_date(const char *text, double *days) {
  struct tm date = {0};
  const char *rest = strptime(text, "%Y-%m-%d", &date);
  if (rest && (*rest == 'T' || *rest == ' '))
    rest = strptime(rest + 1, "%H:%M", &date);
  if (rest && *rest == ':')
    rest = strptime(rest + 1, "%S", &date);
  *days = (double)timegm(&date) / 86400;
  return rest && (!*rest || strcmp(rest, "Z") == 0);
}

static bool is_monotonic(int count, const double *times) {
  for (int i = 1; i < count; i++)
    if (!((times[i] - times[i - 1]) * (times[1] - times[0]) > 0))
      return false;
  return true;
}

/* Names that are all dates, or all numbers, are the times, if they are in order as CF demands.
 * Other steps are counted from 0. */
static bool find_times(const rbf_grid *header, double *times) {
  for (int dates = 0; header->step_names && dates < 2; dates++) {
    int step = 0;
    while (step < header->steps &&
           (dates ? parse_date(header->step_names[step], &times[step])
                  : rbf_parse_numbers(header->step_names[step], "", &times[step], 1) == 1))
      step++;
    if (step == header->steps && is_monotonic(step, times))
      return dates;
  }
  for (int step = 0; step < header->steps; step++)
    times[step] = step;
  return false;
}

/* As strings of variable length, which netCDF shows as labels along the time axis. */
static bool write_step_names(hid_t file, const rbf_grid *header, hid_t time) {
  RBF_H5_ID type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  RBF_H5_ID space = H5Dget_space(time);
  RBF_H5_ID names = create(file, "name", type, space, 0);
  return H5Dwrite(names, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, header->step_names) >= 0 &&
         H5DSattach_scale(names, time, 0) >= 0;
}

static bool write_mapping(hid_t file, const rbf_grid *header) {
  RBF_H5_ID space = H5Screate(H5S_SCALAR);
  RBF_H5_ID mapping = create(file, "grid_mapping", H5T_NATIVE_INT, space, 0);
  return H5Dwrite(mapping, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &(int){0}) >= 0 &&
         put_optional(mapping, "grid_mapping_name",
                      header->geometry.geographic ? "latitude_longitude" : NULL) &&
         rbf_h5_put_text(mapping, "spatial_ref", header->crs) &&
         rbf_h5_put_text(mapping, "crs_wkt", header->crs);
}

static bool write_globals(hid_t file, const rbf_grid *header, const rbf_record *notes) {
  const rbf_geometry *whole = &header->whole;
  double tiled[] = {(double)whole->nx, (double)whole->ny, whole->x0,
                    whole->y0,         whole->dx,         whole->dy};
  return rbf_h5_put_text(file, "Conventions", "CF-1.7") &&
         rbf_h5_put_numbers(file, "node_offset", H5T_NATIVE_INT, 1,
                            &(int){header->geometry.cell}) &&
         (!whole->nx || rbf_h5_put_numbers(file, "rbfkit_whole", H5T_NATIVE_DOUBLE, 6, tiled)) &&
         rbf_h5_put_notes(file, notes) && (!header->crs || write_mapping(file, header));
}

hid_t rbf_netcdf_space(const rbf_grid *header, const rbf_window *window) {
  int skipped = header->steps > 1 ? 0 : 1;
  hsize_t shape[] = {header->steps, header->geometry.ny, header->geometry.nx};
  hid_t space = H5Screate_simple(3 - skipped, shape + skipped, NULL);
  if (window) {
    hsize_t start[] = {0, window->row, window->column}, size[] = {shape[0], window->ny, window->nx};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start + skipped, NULL, size + skipped, NULL);
  }
  return space;
}

static const char *units_of(const rbf_grid *header, const rbf_record *notes, int layer) {
  const char *name = header->layer_names[layer];
  if (strcmp(name, "slope") == 0 || strcmp(name, "aspect") == 0)
    return "degree";
  if (strcmp(name, "distance") == 0)
    return header->geometry.geographic ? "m" : axis_units(header, notes, 0);
  return header->units;
}

static bool create_layer(rbf_netcdf *file, const rbf_record *notes, int layer, hid_t layout,
                         const hid_t scales[3]) {
  const rbf_grid *header = file->header;
  bool single = header->storage == RBF_STORE_FLOAT, stacked = header->steps > 1;
  hid_t type = single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  RBF_H5_ID space = rbf_netcdf_space(header, NULL);
  const char *name = header->layer_names[layer];
  hid_t dataset = file->layers[layer] = create(file->output.file, name, type, space, layout);
  file->ranges[layer] = RBF_EMPTY_RANGE;
  for (int axis = !stacked; axis < 3; axis++)
    if (H5DSattach_scale(dataset, scales[axis], axis - !stacked) < 0)
      return false;
  bool named = layer == 0 && !stacked && header->step_names;
  return rbf_h5_put_numbers(dataset, "_FillValue", type, 1,
                            single ? (const void *)&(float){NAN} : &(double){NAN}) &&
         put_optional(dataset, "long_name", named ? header->step_names[0] : name) &&
         put_optional(dataset, "units", units_of(header, notes, layer)) &&
         put_optional(dataset, "coordinates", stacked && header->step_names ? "name" : NULL) &&
         put_optional(dataset, "grid_mapping", header->crs ? "grid_mapping" : NULL);
}

static rbf_status lay_out(rbf_context *context, rbf_netcdf *file, const rbf_record *notes,
                          const hid_t *layouts) {
  RBF_SCOPED_POOL(pool);
  const rbf_grid *header = file->header;
  const rbf_geometry *at = &header->geometry;
  double *xs = RBF_TAKE(&pool, at->nx + at->ny + header->steps, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  double *ys = xs + at->nx, *times = ys + at->ny;
  for (int64_t column = 0; column < at->nx; column++)
    xs[column] = at->x0 + (double)column * at->dx;
  for (int64_t row = 0; row < at->ny; row++)
    ys[row] = at->y0 + (double)row * at->dy;
  hid_t root = file->output.file;
  bool stacked = header->steps > 1, dated = stacked && find_times(header, times);
  RBF_H5_ID x = create_scale(root, "x", at->nx, xs);
  RBF_H5_ID y = create_scale(root, "y", at->ny, ys);
  RBF_H5_ID time = stacked ? create_scale(root, "time", header->steps, times) : H5I_INVALID_HID;
  bool written = describe_axis(x, header, notes, 0) && describe_axis(y, header, notes, 1) &&
                 (!dated || (rbf_h5_put_text(time, "axis", "T") &&
                             rbf_h5_put_text(time, "units", "days since 1970-01-01") &&
                             rbf_h5_put_text(time, "calendar", "proleptic_gregorian")));
  for (int layer = 0; written && layer < header->layers; layer++)
    written = create_layer(file, notes, layer, layouts ? layouts[layer] : 0, (hid_t[]){time, y, x});
  written = written && (!stacked || !header->step_names || write_step_names(root, header, time)) &&
            write_globals(root, header, notes);
  return written ? RBF_OK : RBF_H5_FAIL(context, file->output.output.path, "write", "the grid");
}

rbf_status rbf_netcdf_open(rbf_context *context, const char *path, const rbf_grid *header,
                           const rbf_record *notes, const hid_t *layouts, rbf_netcdf *file) {
  RBF_H5_QUIET;
  *file = (rbf_netcdf){.header = header, .output.file = H5I_INVALID_HID};
  if (header->layers > RBF_MOST_LAYERS)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "a grid file has at most %d layers",
                    RBF_MOST_LAYERS);
  RBF_TRY(rbf_h5_create(context, path, &file->output));
  return lay_out(context, file, notes, layouts);
}

rbf_status rbf_netcdf_put(rbf_context *context, rbf_netcdf *file, const rbf_window *window,
                          const double *values) {
  RBF_H5_QUIET;
  rbf_grid part = {.geometry = {.nx = window->nx, .ny = window->ny}, .steps = file->header->steps};
  int64_t count = window->nx * window->ny * part.steps;
  RBF_H5_ID from = rbf_netcdf_space(&part, NULL);
  RBF_H5_ID to = rbf_netcdf_space(file->header, window);
  for (int layer = 0; layer < file->header->layers; layer++, values += count) {
    rbf_range_add(&file->ranges[layer], count, values);
    if (H5Dwrite(file->layers[layer], H5T_NATIVE_DOUBLE, from, to, H5P_DEFAULT, values) < 0)
      return RBF_H5_FAIL(context, file->output.output.path, "write", "the grid");
  }
  return RBF_OK;
}

/* CF wants it in the layer's own type. */
static bool put_range(const rbf_netcdf *file, int layer, const double range[2]) {
  if (file->header->storage != RBF_STORE_FLOAT)
    return rbf_h5_put_numbers(file->layers[layer], "actual_range", H5T_NATIVE_DOUBLE, 2, range);
  float narrow[] = {(float)range[0], (float)range[1]};
  return rbf_h5_put_numbers(file->layers[layer], "actual_range", H5T_NATIVE_FLOAT, 2, narrow);
}

rbf_status rbf_netcdf_close(rbf_context *context, rbf_netcdf *file, rbf_status status) {
  RBF_H5_QUIET;
  for (int layer = 0; layer < RBF_MOST_LAYERS && file->layers[layer] > 0; layer++) {
    double range[2] = {file->ranges[layer].low, file->ranges[layer].high};
    if (status == RBF_OK && range[0] <= range[1] && !put_range(file, layer, range))
      status = RBF_H5_FAIL(context, file->output.output.path, "write", "the grid");
    rbf_h5_release(&file->layers[layer]);
  }
  return rbf_h5_close(context, &file->output, status);
}
