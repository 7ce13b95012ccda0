/* Reading grids from netCDF-4 and other HDF5 files. */
#include "core/memory.h"
#include "core/number.h"
#include "io/hdf5/h5.h"
#include "io/raster/readers.h"

#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_LENGTH = 256, MOST_RANK = 4 };

static const char *const axis_names[2][5] = {{"x", "lon", "longitude", "easting", "X"},
                                             {"y", "lat", "latitude", "northing", "Y"}};

/* The rank, or 0 for what cannot be a grid. Of four dimensions, one of the first two must be 1. */
static int grid_shape(hid_t dataset, hsize_t shape[MOST_RANK]) {
  if (dataset < 0)
    return 0;
  RBF_H5_ID space = H5Dget_space(dataset);
  RBF_H5_ID type = H5Dget_type(dataset);
  int rank = H5Sget_simple_extent_ndims(space);
  if (rank < 2 || rank > MOST_RANK || H5Tget_class(type) > H5T_FLOAT)
    return 0;
  H5Sget_simple_extent_dims(space, shape, NULL);
  return rank == MOST_RANK && shape[0] > 1 && shape[1] > 1 ? 0 : rank;
}

static hid_t open_dataset(hid_t file, const char *name) {
  return rbf_h5_exists(file, name) ? H5Dopen2(file, name, H5P_DEFAULT) : H5I_INVALID_HID;
}

static bool is_axis(hid_t dataset, hsize_t length) {
  RBF_H5_ID space = H5Dget_space(dataset);
  char *label = rbf_h5_text(dataset, "NAME");
  /* netCDF stands an empty dataset in for a dimension that has no coordinates. */
  bool empty = label && strstr(label, "not a netCDF variable");
  free(label);
  return !empty && H5Sget_simple_extent_ndims(space) == 1 &&
         H5Sget_simple_extent_npoints(space) == (hssize_t)length;
}

static herr_t keep_scale(hid_t dataset, unsigned dimension, hid_t scale, void *kept) {
  (void)dataset, (void)dimension;
  H5Iinc_ref(*(hid_t *)kept = scale);
  return 1;
}

/* The scale of the last dimension (axis 0) or the one before, or else a dataset of a usual name. */
static hid_t open_axis(hid_t file, hid_t dataset, int axis) {
  hsize_t shape[MOST_RANK];
  int dimension = grid_shape(dataset, shape) - 1 - axis;
  hid_t found = H5I_INVALID_HID;
  if (dimension < 0)
    return found;
  if (H5Aexists(dataset, "DIMENSION_LIST") > 0)
    H5DSiterate_scales(dataset, dimension, NULL, keep_scale, &found);
  for (int i = 0; found < 0 || !is_axis(found, shape[dimension]); i++) {
    rbf_h5_release(&found);
    if (i == 5)
      return H5I_INVALID_HID;
    found = open_dataset(file, axis_names[axis][i]);
  }
  return found;
}

typedef struct {
  bool need_axes;
  int count;
  char first[NAME_LENGTH], all[4 * NAME_LENGTH];
} candidates;

static herr_t consider(hid_t file, const char *name, const H5L_info_t *link, void *user) {
  (void)link;
  candidates *found = user;
  hsize_t shape[MOST_RANK];
  RBF_H5_ID dataset = open_dataset(file, name);
  RBF_H5_ID x = open_axis(file, dataset, 0);
  RBF_H5_ID y = open_axis(file, dataset, 1);
  if (!grid_shape(dataset, shape) || (found->need_axes && (x < 0 || y < 0)))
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
  if (!found.count && !name)
    H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, consider, &found);
  return found;
}

bool rbf_holds_netcdf_grid(const char *path, const char *dataset) {
  RBF_H5_QUIET;
  RBF_H5_ID file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  return file >= 0 && !rbf_h5_exists(file, "points") && find_grids(file, dataset, true).count > 0;
}

typedef struct {
  double first, step; /* the step is negative for a falling axis */
  bool degrees, northward;
} axis_facts;

static void identify_axis(hid_t scale, axis_facts *facts) {
  char path[NAME_LENGTH] = "/", *units = rbf_h5_text(scale, "units"),
       *role = rbf_h5_text(scale, "axis");
  H5Iget_name(scale, path, sizeof path);
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  for (int i = 0; i < 4; i++) {
    facts->northward |= strcasecmp(name, axis_names[1][i]) == 0;
    facts->degrees |= (i == 1 || i == 2) && (strcasecmp(name, axis_names[0][i]) == 0 ||
                                             strcasecmp(name, axis_names[1][i]) == 0);
  }
  facts->northward |= role && strcmp(role, "Y") == 0;
  facts->degrees |=
      units && (strncmp(units, "degrees_", 8) == 0 || strncmp(units, "degree_", 7) == 0);
  free(units);
  free(role);
}

static rbf_status read_axis(rbf_context *context, const char *path, hid_t scale, int64_t count,
                            axis_facts *facts) {
  RBF_SCOPED_POOL(pool);
  *facts = (axis_facts){.step = 1};
  if (scale < 0 || count < 1 || count > RBF_MAX_GRID_SIDE)
    return RBF_OK;
  double *places = RBF_TAKE(&pool, count, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_h5_read(context, path, scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, places));
  rbf_h5_unpack(scale, count, places);
  identify_axis(scale, facts);
  facts->first = places[0];
  facts->step = count > 1 ? (places[count - 1] - places[0]) / (double)(count - 1) : 1;
  for (int64_t i = 0; i < count; i++)
    if (!(fabs(places[i] - places[0] - (double)i * facts->step) <=
          0.02 * fabs(facts->step) + 2e-7 * fabs(places[i])))
      return RBF_FAIL(context, RBF_BAD_DATA,
                      "%s: an axis is not evenly spaced, at its node %lld (%g), so this is not a "
                      "regular grid",
                      path, (long long)i + 1, places[i]);
  return RBF_OK;
}

static void read_description(hid_t file, hid_t dataset, rbf_grid *grid) {
  char *name = rbf_h5_text(dataset, "grid_mapping");
  RBF_H5_ID mapping = open_dataset(file, name ? name : "grid_mapping");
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

static rbf_status transpose(rbf_context *context, rbf_grid *grid) {
  RBF_SCOPED_POOL(pool);
  int64_t nx = grid->geometry.nx, ny = grid->geometry.ny;
  double *stored = RBF_TAKE(&pool, nx * ny, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  for (double *plane = grid->values; plane < grid->values + grid->steps * nx * ny;
       plane += nx * ny) {
    memcpy(stored, plane, nx * ny * sizeof *stored);
    for (int64_t row = 0; row < ny; row++)
      for (int64_t column = 0; column < nx; column++)
        plane[row * nx + column] = stored[column * ny + row];
  }
  return RBF_OK;
}

static rbf_status read_dataset(rbf_context *context, const char *path, hid_t file, hid_t dataset,
                               bool with_values, rbf_grid *grid) {
  hsize_t shape[MOST_RANK] = {0};
  int rank = grid_shape(dataset, shape);
  if (rank < 2)
    return RBF_H5_FAIL(context, path, "read", "the grid");
  axis_facts axes[2];
  for (int axis = 0; axis < 2; axis++) {
    RBF_H5_ID scale = open_axis(file, dataset, axis);
    RBF_TRY(read_axis(context, path, scale, (int64_t)shape[rank - 1 - axis], &axes[axis]));
  }
  int turned = axes[0].northward && !axes[1].northward;
  const axis_facts *x = &axes[turned], *y = &axes[!turned];
  int64_t nx = (int64_t)shape[rank - 1 - turned], ny = (int64_t)shape[rank - 2 + turned];
  grid->geometry = (rbf_geometry){nx,
                                  ny,
                                  x->first + fmin(x->step, 0) * (double)(nx - 1),
                                  y->first + fmin(y->step, 0) * (double)(ny - 1),
                                  fabs(x->step),
                                  fabs(y->step),
                                  false,
                                  x->degrees && y->degrees};
  hsize_t steps = rank == 2 ? 1 : rank == 3 ? shape[0] : shape[0] * shape[1];
  if (steps < 1 || steps > 1 << 24)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s: the grid has %llu steps", path,
                    (unsigned long long)steps);
  grid->steps = (int)steps;
  read_description(file, dataset, grid);
  RBF_TRY(read_step_names(context, file, dataset, grid));
  if (!with_values)
    return RBF_OK;
  RBF_TRY(rbf_reserve_values(context, path, grid));
  RBF_TRY(rbf_h5_read(context, path, dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, grid->values));
  rbf_h5_unpack(dataset, nx * ny * grid->steps, grid->values);
  if (turned)
    RBF_TRY(transpose(context, grid));
  rbf_flip_grid(grid, x->step < 0, y->step < 0);
  return RBF_OK;
}

rbf_status rbf_read_netcdf(rbf_context *context, const char *path, const char *name,
                           bool with_values, rbf_grid *grid) {
  RBF_H5_QUIET;
  RBF_H5_ID file = H5I_INVALID_HID;
  RBF_TRY(rbf_h5_open(context, path, &file));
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
