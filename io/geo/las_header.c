#include "io/geo/las.h"

#include "io/geo/wkt.h"
#include "io/output.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Places in the public header block. */
enum {
  ENCODING = 6,
  VERSION = 24,
  HEADER_SIZE = 94,
  FIRST_POINT = 96,
  RECORD_COUNT = 100,
  FORMAT = 104,
  RECORD_LENGTH = 105,
  LEGACY_COUNT = 107,
  SCALES = 131,
  OFFSETS = 155,
  SHORTEST_HEADER = 227,
  FIRST_EXTENDED_RECORD = 235,
  EXTENDED_RECORD_COUNT = 243,
  POINT_COUNT = 247,
  LONGEST_HEADER = 375
};

enum { USES_WKT = 16 };
enum { WKT_RECORD = 2112, KEY_RECORD = 34735, LARGEST_RECORD = 1 << 20, MOST_RECORDS = 100000 };

typedef struct {
  rbf_pool pool;
  const uint8_t *data[4]; /* keys, their doubles, their texts, and WKT */
  size_t sizes[4];
} projection;

static double real_at(const uint8_t *bytes) {
  uint64_t bits = rbf_las_number(bytes, 8);
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

/* Extended records differ only in the width of their length. */
static void scan_records(const rbf_las *las, uint64_t at, uint64_t count, int width,
                         projection *found) {
  uint8_t head[60];
  for (uint64_t i = 0; i < RBF_MIN(count, MOST_RECORDS); i++) {
    if (at >> 62 || pread(las->descriptor, head, 52 + width, (off_t)at) != 52 + width)
      return;
    uint64_t id = rbf_las_number(head + 18, 2), size = rbf_las_number(head + 20, width);
    uint64_t kind = id == WKT_RECORD ? 3 : id - KEY_RECORD;
    at += 52 + width;
    if (memcmp(head + 2, "LASF_Projection", 15) == 0 && (kind < 3 || id == WKT_RECORD) &&
        size <= LARGEST_RECORD && !found->data[kind]) {
      uint8_t *data = RBF_ZEROS(&found->pool, (int64_t)size + 1, uint8_t);
      if (data && pread(las->descriptor, data, size, (off_t)at) == (ssize_t)size)
        found->data[kind] = data, found->sizes[kind] = size;
    }
    at += size;
  }
}

static rbf_status read_projection(rbf_context *context, const uint8_t *header, rbf_las *las) {
  projection found = {0};
  scan_records(las, rbf_las_number(header + HEADER_SIZE, 2),
               rbf_las_number(header + RECORD_COUNT, 4), 2, &found);
  if (las->minor_version >= 4)
    scan_records(las, rbf_las_number(header + FIRST_EXTENDED_RECORD, 8),
                 rbf_las_number(header + EXTENDED_RECORD_COUNT, 4), 8, &found);
  const char *wkt = (const char *)found.data[3];
  wkt = wkt && strchr(wkt, '[') ? wkt : NULL;
  /* LAS 1.4 has a bit that says which counts, in a file that has both keys and WKT. */
  bool keys_first = las->minor_version >= 4 && las->format < 6 && !(header[ENCODING] & USES_WKT);
  las->crs = wkt && !keys_first ? strdup(wkt) : NULL;
  rbf_status status = rbf_pool_check(context, &found.pool);
  if (status == RBF_OK)
    status = rbf_las_read_keys(context, found.data, found.sizes, las);
  if (wkt && !las->crs && !(las->crs = strdup(wkt)))
    status = RBF_OUT_OF_MEMORY(context);
  if (!las->z_units)
    las->z_units = rbf_wkt_units(las->crs, true);
  rbf_pool_release(&found.pool);
  return status;
}

static rbf_status check_header(rbf_context *context, const rbf_las *las, int64_t file_size) {
  static const int lengths[] = {20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67};
  if (las->format > 10 || las->record_length < lengths[las->format] || las->count < 0 ||
      las->first_byte < (las->minor_version >= 4 ? LONGEST_HEADER : SHORTEST_HEADER))
    return RBF_FAIL(context, RBF_BAD_FILE,
                    "%s: the LAS header is damaged (point format %d, %d bytes)", las->path,
                    las->format, las->record_length);
  for (int axis = 0; axis < 3; axis++)
    if (!isnormal(las->scale[axis]) || !isfinite(las->offset[axis]))
      return RBF_FAIL(context, RBF_BAD_FILE, "%s: the LAS header's scales are damaged", las->path);
  int64_t room = RBF_MAX(file_size - las->first_byte, 0) / las->record_length;
  if (!las->compressed && las->count > room)
    return RBF_FAIL(context, RBF_BAD_FILE, "%s is truncated: it holds %lld of its %lld points",
                    las->path, (long long)room, (long long)las->count);
  return RBF_OK;
}

rbf_status rbf_las_open(rbf_context *context, const char *path, rbf_las *las) {
  *las = (rbf_las){.path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
  struct stat file;
  if (las->descriptor < 0 || fstat(las->descriptor, &file) != 0)
    return RBF_SYSTEM_FAIL(context, "read", path);
  uint8_t header[LONGEST_HEADER] = {0};
  if (pread(las->descriptor, header, sizeof header, 0) < SHORTEST_HEADER ||
      memcmp(header, "LASF", 4) != 0 || header[VERSION] != 1)
    return RBF_FAIL(context, RBF_BAD_FILE, "%s is not a LAS or LAZ point cloud", path);
  las->minor_version = header[VERSION + 1];
  las->format = header[FORMAT] & 63;
  las->compressed = header[FORMAT] >> 6;
  las->record_length = (int)rbf_las_number(header + RECORD_LENGTH, 2);
  las->first_byte = (int64_t)rbf_las_number(header + FIRST_POINT, 4);
  /* Where LAS 1.4's two counts disagree, its specification trusts the old one, if that can be. */
  las->count = las->minor_version >= 4 ? (int64_t)rbf_las_number(header + POINT_COUNT, 8) : 0;
  int64_t legacy = (int64_t)rbf_las_number(header + LEGACY_COUNT, 4);
  if (legacy && las->count <= UINT32_MAX)
    las->count = legacy;
  for (int64_t axis = 0; axis < 3; axis++) {
    las->scale[axis] = real_at(header + SCALES + 8 * axis);
    las->offset[axis] = real_at(header + OFFSETS + 8 * axis);
  }
  RBF_TRY(check_header(context, las, file.st_size));
  return read_projection(context, header, las);
}

void rbf_las_close(rbf_las *las) {
  if (las->descriptor >= 0)
    close(las->descriptor);
  free(las->crs);
}
