/* Writing PNG files row by row. */
#ifndef RBF_IO_PICTURE_PNG_FILE_H
#define RBF_IO_PICTURE_PNG_FILE_H

#include "core/context.h"

typedef struct {
  int64_t width, height;
  bool grey16;         /* big-endian 16-bit grey, rather than 8-bit red, green and blue */
  const char *comment; /* or NULL */
  /* Called for each row in turn, from the top. */
  rbf_status (*fill_row)(rbf_context *context, void *user, int64_t row, uint8_t *bytes);
  void *user;
} rbf_png;

rbf_status rbf_png_write(rbf_context *context, const char *path, const rbf_png *picture);

#endif
