/* LAS 1.0 to 1.4 and LAZ. */
#ifndef RBF_IO_GEO_LAS_H
#define RBF_IO_GEO_LAS_H

#include "core/memory.h"

typedef struct {
  const char *path;
  int descriptor;
  int minor_version, format, record_length;
  bool compressed;
  int64_t count, first_byte;
  double scale[3], offset[3];
  char *crs;           /* or NULL */
  const char *z_units; /* or NULL */
} rbf_las;

/* What is kept of each point. The intensity and return number, and the colours, may be NULL. */
typedef struct {
  double *xyz[3];
  uint16_t *classes; /* RBF_LAS_WITHHELD for a point that counts as deleted */
  double *intensity, *return_number, *colours[3];
} rbf_las_columns;

enum { RBF_LAS_WITHHELD = 256 };

/* Where in a record red, green and blue lie; 0 when the format has none. */
int rbf_las_colour_offset(const rbf_las *las);

/* Close it after a failure too. */
rbf_status rbf_las_open(rbf_context *context, const char *path, rbf_las *las);
void rbf_las_close(rbf_las *las);

rbf_status rbf_las_decode(rbf_context *context, const rbf_las *las, const rbf_las_columns *columns);

/* Sets the coordinate system and height units from GeoTIFF's three records of keys, doubles and
 * texts, which may be empty. */
rbf_status rbf_las_read_keys(rbf_context *context, const uint8_t *const records[3],
                             const size_t sizes[3], rbf_las *las);

/* A little-endian whole number. */
static inline uint64_t rbf_las_number(const uint8_t *bytes, int size) {
  uint64_t number = 0;
  while (size-- > 0)
    number = number << 8 | bytes[size];
  return number;
}

#endif
