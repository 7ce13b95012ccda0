#include "io/raster/netcdf_axes.h"

#include "core/memory.h"
#include "core/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { X, Y, NEITHER, USUAL_NAMES = 5 };

static const char *const usual_names[2][USUAL_NAMES] = {{"x", "lon", "longitude", "easting", "X"},
                                                        {"y", "lat", "latitude", "northing", "Y"}};
static const char *const degree_names[] = {"lon longitude", "lat latitude"};
static const char *const degree_units[] = {
    "degrees_east degree_east degrees_E degree_E degreesE degreeE",
    "degrees_north degree_north degrees_N degree_N degreesN degreeN"};

hid_t rbf_open_beside(hid_t dataset, const char *name) {
  char path[PATH_MAX] = "/";
  H5Iget_name(dataset, path, sizeof path);
  char *slash = strrchr(path, '/');
  for (int at_root = !slash || slash == path; at_root < 2; at_root++) {
    char *leaf = at_root ? path + 1 : slash + 1;
    snprintf(leaf, path + sizeof path - leaf, "%s", name);
    if (rbf_h5_exists(dataset, path))
      return H5Dopen2(dataset, path, H5P_DEFAULT);
  }
  return H5I_INVALID_HID;
}

static bool says(hid_t scale, const char *attribute, const char *words) {
  char *text = rbf_h5_text(scale, attribute);
  bool found = text && rbf_is_one_of(text, strlen(text), words);
  free(text);
  return found;
}

static bool is_called(hid_t scale, const char *words) {
  char path[PATH_MAX] = "/";
  H5Iget_name(scale, path, sizeof path);
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  return rbf_is_one_of(name, strlen(name), words);
}

static bool is_in_degrees(hid_t scale, int axis) {
  return says(scale, "units", degree_units[axis]) ||
         says(scale, "standard_name", degree_names[axis]) || is_called(scale, degree_names[axis]);
}

static int direction_of(hid_t scale) {
  static const char *const standard[] = {"projection_x_coordinate grid_longitude",
                                         "projection_y_coordinate grid_latitude"};
  for (int axis = X; scale >= 0 && axis <= Y; axis++)
    if (says(scale, "axis", axis == X ? "X" : "Y"))
      return axis;
  for (int axis = X; scale >= 0 && axis <= Y; axis++)
    if (says(scale, "standard_name", standard[axis]) || is_in_degrees(scale, axis) ||
        is_called(scale, axis == X ? "x easting" : "y northing"))
      return axis;
  return NEITHER;
}

/* Closes a dataset that cannot be the axis. */
static hid_t keep_if_axis(hid_t scale, hsize_t length) {
  if (scale < 0)
    return scale;
  RBF_H5_ID space = H5Dget_space(scale);
  char *label = rbf_h5_text(scale, "NAME");
  /* netCDF stands an empty dataset in for a dimension that has no coordinates. */
  bool fits = !(label && strstr(label, "not a netCDF variable")) &&
              H5Sget_simple_extent_ndims(space) == 1 &&
              H5Sget_simple_extent_npoints(space) == (hssize_t)length;
  free(label);
  if (!fits)
    rbf_h5_release(&scale);
  return fits ? scale : H5I_INVALID_HID;
}

/* Our own grids need no list of scales, and it is their one structure without a checksum. netCDF
 * marks a file that it has written again, perhaps in another order. */
static bool is_our_own(hid_t dataset) {
  return H5Aexists_by_name(dataset, "/", "rbfkit_version", H5P_DEFAULT) > 0 &&
         H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) == 0;
}

/* HDF5's own H5DSiterate_scales overruns its buffer when the list is longer than the rank. */
static void open_attached(hid_t dataset, const rbf_grid_axes *axes, hid_t *scales) {
  if (H5Aexists(dataset, "DIMENSION_LIST") <= 0 || is_our_own(dataset))
    return;
  RBF_H5_ID attribute = H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT);
  RBF_H5_ID space = H5Aget_space(attribute);
  RBF_H5_ID type = H5Tvlen_create(H5T_STD_REF_OBJ);
  hvl_t lists[RBF_MOST_GRID_RANK];
  if (H5Sget_simple_extent_npoints(space) != axes->rank || H5Aread(attribute, type, lists) < 0)
    return;
  for (int i = 0; i < axes->rank; i++)
    if (lists[i].len > 0)
      scales[i] = keep_if_axis(H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, lists[i].p),
                               axes->shape[i]);
  H5Dvlen_reclaim(type, space, H5P_DEFAULT, lists);
}

/* The last two dimensions are y and x, unless their scales say otherwise. */
static void take_attached(hid_t dataset, rbf_grid_axes *axes) {
  hid_t scales[] = {H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID};
  open_attached(dataset, axes, scales);
  int found[] = {-1, -1, -1}, last = axes->rank - 1;
  for (int i = 0; i <= last; i++)
    found[direction_of(scales[i])] = i;
  bool both = found[X] >= 0 && found[Y] >= 0, turned = found[Y] == last || found[X] == last - 1;
  axes->dimensions[X] = both ? found[X] : last - turned;
  axes->dimensions[Y] = both ? found[Y] : last - !turned;
  for (int i = 0; i <= last; i++)
    if (i == axes->dimensions[X] || i == axes->dimensions[Y])
      axes->scales[i == axes->dimensions[Y]] = scales[i];
    else if (axes->shape[i] > 1 && axes->scales[NEITHER] < 0)
      axes->scales[NEITHER] = scales[i];
    else
      rbf_h5_release(&scales[i]);
}

static void take_named(hid_t dataset, rbf_grid_axes *axes) {
  for (int axis = X; axis <= Y; axis++)
    for (int i = 0; i < USUAL_NAMES && axes->scales[axis] < 0; i++)
      axes->scales[axis] = keep_if_axis(rbf_open_beside(dataset, usual_names[axis][i]),
                                        axes->shape[axes->dimensions[axis]]);
}

/* Without scales, only the lengths of x and y can show that the array is z[x][y]. */
static void try_turned(hid_t dataset, rbf_grid_axes *axes) {
  rbf_grid_axes turned = *axes;
  turned.dimensions[X] = axes->dimensions[Y], turned.dimensions[Y] = axes->dimensions[X];
  take_named(dataset, &turned);
  if (turned.scales[X] >= 0 && turned.scales[Y] >= 0) {
    *axes = turned;
    return;
  }
  rbf_h5_release(&turned.scales[X]);
  rbf_h5_release(&turned.scales[Y]);
}

rbf_grid_axes rbf_find_axes(hid_t dataset) {
  rbf_grid_axes axes = {.scales = {H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID}};
  if (dataset < 0)
    return axes;
  RBF_H5_ID space = H5Dget_space(dataset);
  RBF_H5_ID type = H5Dget_type(dataset);
  int rank = H5Sget_simple_extent_ndims(space), stacked = 0;
  if (rank < 2 || rank > RBF_MOST_GRID_RANK || H5Tget_class(type) > H5T_FLOAT)
    return axes;
  axes.rank = H5Sget_simple_extent_dims(space, axes.shape, NULL);
  take_attached(dataset, &axes);
  take_named(dataset, &axes);
  if (axes.scales[X] < 0 && axes.scales[Y] < 0)
    try_turned(dataset, &axes);
  for (int i = 0; i < rank; i++)
    stacked += i != axes.dimensions[X] && i != axes.dimensions[Y] && axes.shape[i] > 1;
  axes.rank = stacked > 1 ? 0 : rank;
  return axes;
}

void rbf_release_axes(const rbf_grid_axes *axes) {
  for (int axis = X; axis <= NEITHER; axis++)
    rbf_h5_release(&axes->scales[axis]);
}

rbf_status rbf_read_axis(rbf_context *context, const char *path, const rbf_grid_axes *axes,
                         int axis, rbf_axis *facts) {
  RBF_SCOPED_POOL(pool);
  hid_t scale = axes->scales[axis];
  int64_t count = (int64_t)axes->shape[axes->dimensions[axis]];
  *facts = (rbf_axis){.step = 1};
  if (scale < 0 || count < 1 || count > RBF_MAX_GRID_SIDE)
    return RBF_OK;
  double *places = RBF_TAKE(&pool, count, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_h5_check_attributes(context, path, scale));
  RBF_TRY(rbf_h5_read(context, path, scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, places));
  rbf_h5_unpack(scale, count, places);
  *facts =
      (rbf_axis){places[0], count > 1 ? (places[count - 1] - places[0]) / (double)(count - 1) : 1,
                 is_in_degrees(scale, axis),
                 says(scale, "units", "km kilometer kilometers kilometre kilometres")};
  for (int64_t i = 0; i < count; i++)
    if (!(fabs(places[i] - places[0] - (double)i * facts->step) <=
          0.02 * fabs(facts->step) + 2e-7 * fabs(places[i])))
      return RBF_FAIL(context, RBF_BAD_DATA,
                      "%s: an axis is not evenly spaced, at its node %lld (%g), so this is not a "
                      "regular grid",
                      path, (long long)i + 1, places[i]);
  return RBF_OK;
}
