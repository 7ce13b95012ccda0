/* What the fuzz targets share. docs/fuzzing.md describes each target's input. */
#ifndef RBF_TESTS_FUZZ_FUZZ_H
#define RBF_TESTS_FUZZ_FUZZ_H

#include <rbfkit.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUZZ_COUNT(array) (sizeof(array) / sizeof *(array))

#define FUZZ_REQUIRE(condition)                                                                    \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);                    \
      abort();                                                                                     \
    }                                                                                              \
  } while (0)

enum { FUZZ_EVERY_WAY = -1, FUZZ_WAYS = 6 };

/* One input, with what is left of its bytes. */
typedef struct {
  rbf_context *context;
  rbf_options *options;
  const uint8_t *at, *end;
  int way; /* the one way in which to read its file, or FUZZ_EVERY_WAY */
} fuzz_case;

/* Each target defines it. It returns whether the product accepted the input, as it must a seed. */
bool fuzz_target(fuzz_case *input);

bool fuzz_run(const uint8_t *bytes, size_t size, int way);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Whether the status is RBF_OK. A failure must have a message. */
bool fuzz_succeeded(fuzz_case *input, rbf_status status);

/* 0 once the input has run out. */
unsigned fuzz_byte(fuzz_case *input);
/* Copies the next line, cut to fit. False at the end. */
bool fuzz_line(fuzz_case *input, char *line, size_t size);
/* Takes leading lines such as "--coords=x,y". No option that names a file is heeded. */
void fuzz_take_options(fuzz_case *input);

/* The path of the scratch file with this extension. It lasts until the next call. */
const char *fuzz_path(const char *extension);
/* Moves the rest of the input into that file. */
const char *fuzz_write_rest(fuzz_case *input, const char *extension);

/* Reads the file as a verb can. True if any way succeeds. */
bool fuzz_read_points(fuzz_case *input, const char *path);
bool fuzz_read_grid(fuzz_case *input, const char *path);

#endif
