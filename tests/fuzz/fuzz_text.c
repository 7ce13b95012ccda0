/* Delimited text, as a table and as polylines. */
#include "tests/fuzz/fuzz.h"

bool fuzz_target(fuzz_case *input) {
  fuzz_take_options(input);
  if (memmem(input->at, input->end - input->at, "\x89HDF", 4))
    return false;
  const char *path = fuzz_write_rest(input, "txt");
  rbf_lines lines;
  bool read = fuzz_succeeded(input, rbf_lines_read(input->context, path, &lines));
  for (int64_t i = 0; i < lines.count; i++)
    FUZZ_REQUIRE(lines.starts[i] < lines.starts[i + 1]);
  rbf_lines_clear(&lines);
  return fuzz_read_points(input, path) || read;
}
