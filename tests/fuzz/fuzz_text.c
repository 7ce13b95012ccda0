/* Delimited text, as a table and as polylines, and Esri ASCII grids. */
#include "io/raster/readers.h"
#include "tests/fuzz/fuzz.h"

/* The header is GDAL's to read, so one digit of it stands for the grid's shape. */
static bool read_esri_grid(fuzz_case *input) {
  rbf_grid grid = {{1 + (input->at[6] + 7) % 8, 2, .dx = 1, .dy = 1}, 1, 1, .no_data = -9999};
  bool read = fuzz_succeeded(
      input, rbf_read_esri_values(input->context, fuzz_write_rest(input, "asc"), &grid));
  rbf_grid_clear(&grid);
  return read;
}

bool fuzz_target(fuzz_case *input) {
  fuzz_take_options(input);
  if (memmem(input->at, input->end - input->at, "\x89HDF", 4))
    return false;
  if (input->end - input->at > 8 && memcmp(input->at, "ncols ", 6) == 0)
    return read_esri_grid(input);
  const char *path = fuzz_write_rest(input, "txt");
  rbf_lines lines;
  bool read = fuzz_succeeded(input, rbf_lines_read(input->context, path, &lines));
  for (int64_t i = 0; i < lines.count; i++)
    FUZZ_REQUIRE(lines.starts[i] < lines.starts[i + 1]);
  rbf_lines_clear(&lines);
  return fuzz_read_points(input, path) || read;
}
