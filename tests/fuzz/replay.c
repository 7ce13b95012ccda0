/* Stands in for libFuzzer in an ordinary build: runs the target on each file that is named. */
#include "tests/fuzz/fuzz.h"

static bool replay(const char *path) {
  static uint8_t buffer[1 << 20];
  FILE *file = fopen(path, "rb");
  FUZZ_REQUIRE(file);
  size_t size = fread(buffer, 1, sizeof buffer, file);
  fclose(file);
  return fuzz_run(buffer, size, FUZZ_EVERY_WAY);
}

/* A seed that is refused would fuzz nothing. Those named "refused-*" are faults that were found. */
int main(int argc, char **argv) {
  int failures = argc < 2;
  for (int i = 1; i < argc; i++) {
    bool accepted = replay(argv[i]);
    if (accepted == (strstr(argv[i], "/refused-") != NULL)) {
      fprintf(stderr, "%s was %s\n", argv[i], accepted ? "accepted" : "refused");
      failures++;
    }
  }
  return failures > 0;
}
