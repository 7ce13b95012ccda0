/* Which dimensions of an HDF5 dataset are a grid's x and y, and where their nodes lie. */
#ifndef RBF_IO_RASTER_NETCDF_AXES_H
#define RBF_IO_RASTER_NETCDF_AXES_H

#include "io/hdf5/h5.h"

#include <rbfkit/grid.h>

enum { RBF_MOST_GRID_RANK = 4 };

typedef struct {
  int rank; /* 0 for a dataset that cannot be a grid */
  hsize_t shape[RBF_MOST_GRID_RANK];
  int dimensions[2]; /* of x and y. At most one of the others is longer than 1 */
  hid_t scales[3];   /* the coordinates of x, y and that other, or H5I_INVALID_HID */
} rbf_grid_axes;

/* Closes the scales when the scope ends: RBF_GRID_AXES axes = rbf_find_axes(dataset); */
#define RBF_GRID_AXES __attribute__((cleanup(rbf_release_axes))) rbf_grid_axes
rbf_grid_axes rbf_find_axes(hid_t dataset);
void rbf_release_axes(const rbf_grid_axes *axes);

typedef struct {
  double first, step; /* the step is negative for a falling axis */
  bool degrees, kilometres;
} rbf_axis;

/* An axis without a scale counts its nodes from 0. */
rbf_status rbf_read_axis(rbf_context *context, const char *path, const rbf_grid_axes *axes,
                         int axis, rbf_axis *facts);

/* Names a stack's steps after their coordinates, as dates where those are CF times. The grid keeps
 * no names if there are no such coordinates. */
rbf_status rbf_name_steps(rbf_context *context, const char *path, const rbf_grid_axes *axes,
                          rbf_grid *grid);

/* The dataset of that name in the same group, or else at the root; or H5I_INVALID_HID. */
hid_t rbf_open_beside(hid_t dataset, const char *name);

#endif
