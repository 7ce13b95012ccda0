/* HDF5 and netCDF-4 files, as grids and as tables of points. */
#include "tests/fuzz/script.h"

#include <hdf5.h>

bool fuzz_target(fuzz_case *input) {
  fuzz_take_options(input);
  const char *path = fuzz_write_hdf5(input);
  bool read = fuzz_read_grid(input, path);
  read |= fuzz_read_points(input, path);
  FUZZ_REQUIRE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 0);
  return read;
}
