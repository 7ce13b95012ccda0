#include "tests/fuzz/fuzz.h"

enum { FORMAT_BYTE = 104, COMPRESSED = 0xc0 };

bool fuzz_target(fuzz_case *input) {
  fuzz_take_options(input);
  /* Compressed points are LASzip's to decode. */
  if (input->end - input->at > FORMAT_BYTE && input->at[FORMAT_BYTE] & COMPRESSED)
    return false;
  return fuzz_read_points(input, fuzz_write_rest(input, "las"));
}
