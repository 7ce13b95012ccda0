/* Reading grids from netCDF-4 and other HDF5 files. */
#include "core/memory.h"
#include "core/number.h"
#include "io/geo/wkt.h"
#include "io/raster/netcdf_axes.h"
#include "io/raster/readers.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_LENGTH = 256 };

static hid_t open_dataset(hid_t file, const char *name) {
  return rbf_h5_exists(file, name) ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

typedef struct {
  bool need_axes;
  int count;
  char first[NAME_LENGTH], all[4 * NAME_LENGTH];
} candidates;

static herr_t consider(hid_t file, const char *name, const H5L_info_t *link, void *user) {
  (void)link;
  candidates *found = user;
  RBF_H5_ID dataset = open_dataset(file, name);
  RBF_GRID_AXES axes = rbf_find_axes(dataset);
  if (!axes.rank || (found->need_axes && (axes.scales[0] < 0 || axes.scales[1] < 0)))
    return 0;
  if (found->count++ == 0)
    snprintf(found->first, sizeof found->first, "%s", name);
  size_t used = strlen(found->all);
  snprintf(found->all + used, sizeof found->all - used, "%s%s", used ? ", " : "", name);
  return 0;
}

static candidates find_grids(hid_t file, const char *name, bool need_axes) {
  candidates found = {.need_axes = need_axes};
  consider(file, name ? name : "z", NULL, &found);
  if (!found.count && !name && rbf_h5_check_links(&(rbf_context){0}, "", file, false) == RBF_OK)
    H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, consider, &found);
  return found;
}

bool rbf_holds_netcdf_grid(const char *path, const char *dataset) {
  RBF_H5_QUIET;
  RBF_H5_ID file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  return file >= 0 && !rbf_h5_exists(file, "points") && find_grids(file, dataset, true).count > 0;
}

static void read_description(hid_t file, hid_t dataset, rbf_grid *grid) {
  char *name = rbf_h5_text(dataset, "grid_mapping");
  /* The long form goes on to list the coordinates: "crs: x y". */
  if (name)
    name[strcspn(name, ": ")] = '\0';
  RBF_H5_ID mapping = rbf_open_beside(dataset, name ? name : "grid_mapping");
  free(name);
  for (int i = 0; mapping >= 0 && !grid->crs && i < 2; i++)
    grid->crs = rbf_h5_text(mapping, i ? "spatial_ref" : "crs_wkt");
  grid->units = rbf_h5_text(dataset, "units");
  RBF_H5_ID type = H5Dget_type(dataset);
  bool narrow = H5Tget_size(type) <= (H5Tget_class(type) == H5T_FLOAT ? 4 : 2);
  bool packed = rbf_h5_number(dataset, "scale_factor", 1) != 1 ||
                rbf_h5_number(dataset, "add_offset", 0) != 0;
  grid->storage = narrow && !packed ? RBF_STORE_FLOAT : RBF_STORE_DOUBLE;
  grid->geometry.cell = rbf_h5_number(file, "node_offset", 0) == 1;
  double w[6];
  if (rbf_h5_numbers(file, "rbfkit_whole", 6, w) == 6 &&
      fabs(w[0]) + fabs(w[1]) <= 2 * RBF_MAX_GRID_SIDE)
    grid->whole = (rbf_geometry){(int64_t)w[0],
                                 (int64_t)w[1],
                                 w[2],
                                 w[3],
                                 w[4],
                                 w[5],
                                 grid->geometry.cell,
                                 grid->geometry.geographic};
}

/* A stack's names, or a single field's. */
static rbf_status read_step_names(rbf_context *context, hid_t file, hid_t dataset, rbf_grid *grid) {
  RBF_H5_ID labels = grid->steps > 1 ? open_dataset(file, "name") : H5I_INVALID_HID;
  int64_t count = 0;
  char **texts = labels < 0 ? NULL : rbf_h5_texts(labels, &count);
  char *title = grid->steps == 1 ? rbf_h5_text(dataset, "long_name") : NULL;
  rbf_grid named = {.steps = grid->steps,
                    .step_names = title                  ? &title
                                  : count == grid->steps ? texts
                                                         : NULL};
  rbf_grid copy;
  rbf_status status = rbf_grid_copy_header(context, &named, &copy);
  grid->step_names = copy.step_names;
  free(texts);
  free(title);
  return status;
}

/* From the file's order of dimensions to [steps][ny][nx]. */
static rbf_status reorder(rbf_context *context, const char *path, const rbf_grid_axes *axes,
                          rbf_grid *grid) {
  int64_t nx = grid->geometry.nx, ny = grid->geometry.ny, count = grid->steps * nx * ny;
  int64_t strides[3] = {0}, stride = 1; /* along x, y and the steps */
  for (int i = axes->rank - 1; i >= 0; stride *= (int64_t)axes->shape[i--])
    if (axes->shape[i] > 1)
      strides[i == axes->dimensions[0] ? 0 : i == axes->dimensions[1] ? 1 : 2] = stride;
  if (axes->dimensions[0] == axes->rank - 1 && axes->dimensions[1] == axes->rank - 2)
    return RBF_OK;
  double *stored = grid->values;
  grid->values = NULL;
  rbf_status status = rbf_reserve_values(context, path, grid);
  for (int64_t line = 0; status == RBF_OK && line < count / nx; line++) {
    const double *from = stored + line % ny * strides[1] + line / ny * strides[2];
    for (int64_t column = 0; column < nx; column++)
      grid->values[line * nx + column] = from[column * strides[0]];
  }
  free(stored);
  return status;
}

static rbf_status read_header(rbf_context *context, const char *path, hid_t file, hid_t dataset,
                              const rbf_grid_axes *axes, bool falls[2], rbf_grid *grid) {
  rbf_axis x, y;
  RBF_TRY(rbf_read_axis(context, path, axes, 0, &x));
  RBF_TRY(rbf_read_axis(context, path, axes, 1, &y));
  falls[0] = x.step < 0, falls[1] = y.step < 0;
  rbf_geometry *at = &grid->geometry;
  *at = (rbf_geometry){.nx = (int64_t)axes->shape[axes->dimensions[0]],
                       .ny = (int64_t)axes->shape[axes->dimensions[1]],
                       .geographic = x.degrees && y.degrees};
  read_description(file, dataset, grid);
  /* CF lets the axes be in kilometres where their coordinate system is in metres. */
  const char *units = rbf_wkt_units(grid->crs, false);
  double unit = x.kilometres && y.kilometres && units && strcmp(units, "m") == 0 && !grid->whole.nx
                    ? 1000
                    : 1;
  at->x0 = unit * (x.first + fmin(x.step, 0) * ((double)at->nx - 1));
  at->y0 = unit * (y.first + fmin(y.step, 0) * ((double)at->ny - 1));
  at->dx = unit * fabs(x.step), at->dy = unit * fabs(y.step);
  double steps = 1;
  for (int i = 0; i < axes->rank; i++)
    steps *= i == axes->dimensions[0] || i == axes->dimensions[1] ? 1 : (double)axes->shape[i];
  if (steps < 1 || steps > 1 << 24)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s: the grid has %.0f steps", path, steps);
  grid->steps = (int)steps;
  RBF_TRY(read_step_names(context, file, dataset, grid));
  return grid->step_names ? RBF_OK : rbf_name_steps(context, path, axes, grid);
}

static rbf_status read_dataset(rbf_context *context, const char *path, hid_t file, hid_t dataset,
                               bool with_values, rbf_grid *grid) {
  RBF_GRID_AXES axes = rbf_find_axes(dataset);
  if (!axes.rank)
    return RBF_H5_FAIL(context, path, "read", "the grid");
  RBF_TRY(rbf_h5_check_attributes(context, path, file));
  RBF_TRY(rbf_h5_check_attributes(context, path, dataset));
  bool falls[2];
  RBF_TRY(read_header(context, path, file, dataset, &axes, falls, grid));
  if (!with_values)
    return RBF_OK;
  RBF_TRY(rbf_reserve_values(context, path, grid));
  RBF_TRY(rbf_h5_read(context, path, dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, grid->values));
  rbf_h5_unpack(dataset, grid->geometry.nx * grid->geometry.ny * grid->steps, grid->values);
  RBF_TRY(reorder(context, path, &axes, grid));
  rbf_flip_grid(grid, falls[0], falls[1]);
  return RBF_OK;
}

rbf_status rbf_read_netcdf(rbf_context *context, const char *path, const char *name,
                           bool with_values, rbf_grid *grid) {
  RBF_H5_QUIET;
  RBF_H5_ID file = H5I_INVALID_HID;
  RBF_TRY(rbf_h5_open(context, path, &file));
  /* A damaged axis or coordinate system must not pass for an absent one. */
  RBF_TRY(rbf_h5_check_links(context, path, file, true));
  candidates found = find_grids(file, name, true);
  if (found.count == 0 && !rbf_h5_exists(file, "points"))
    found = find_grids(file, name, false);
  if (found.count == 0)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s holds no grid%s%s; `rbfkit info` lists what it has",
                    path, name ? " named " : "", name ? name : "");
  if (found.count > 1)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s holds several grids; pick one with --values: %s",
                    path, found.all);
  RBF_H5_ID dataset = open_dataset(file, found.first);
  return read_dataset(context, path, file, dataset, with_values, grid);
}
