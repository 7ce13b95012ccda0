/* Decoding LAS records, on all threads, and LAZ through LASzip. */
#include "io/geo/las.h"

#include "io/geo/library.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef RBF_LASZIP_LIBRARY
#define RBF_LASZIP_LIBRARY "liblaszip.so.8"
#endif

/* LASzip can start afresh at each chunk, which usually has 50,000 points. */
enum { CHUNK = 50000, CHUNKS_A_TASK = 2, BUFFER = 1 << 20 };

/* The layers of a LAS 1.4 point that are decompressed: z, class, flags, intensity and colour. */
enum { NEEDED_LAYERS = 1 | 2 | 4, INTENSITY_LAYER = 8, COLOUR_LAYER = 256 };

/* LASzip's C interface, version 8. Its point starts as a record of formats 0 to 5 does, in the
 * machine's byte order, and the fields of later formats follow. */
typedef struct {
  int32_t xyz[3];
  uint16_t intensity;
  uint8_t returns, classification, unused[6], flags, extended_classification, extended_returns;
  uint8_t padding[7];
  double time;
  uint16_t colours[3];
} laszip_point;

typedef struct {
  int32_t (*create)(void **);
  int32_t (*destroy)(void *);
  int32_t (*get_error)(void *, char **);
  int32_t (*decompress_selective)(void *, uint32_t);
  int32_t (*open_reader)(void *, const char *, int32_t *);
  int32_t (*close_reader)(void *);
  int32_t (*get_point_pointer)(void *, laszip_point **);
  int32_t (*seek_point)(void *, int64_t);
  int32_t (*read_point)(void *);
} laszip_calls;

typedef struct {
  const rbf_las *las;
  const rbf_las_columns *columns;
  laszip_calls laszip;
  double divisors[3]; /* of scales such as 0.01, which give the nearest double; otherwise 0 */
} decoding;

int rbf_las_colour_offset(const rbf_las *las) {
  static const int offsets[] = {[2] = 20, [3] = 28, [5] = 28, [7] = 30, [8] = 30, [10] = 30};
  return offsets[las->format];
}

static void store(const decoding *job, int64_t i, const int32_t xyz[3], unsigned classification,
                  unsigned intensity, unsigned return_number) {
  const rbf_las_columns *columns = job->columns;
  for (int axis = 0; axis < 3; axis++)
    columns->xyz[axis][i] =
        job->las->offset[axis] +
        (job->divisors[axis] ? xyz[axis] / job->divisors[axis] : xyz[axis] * job->las->scale[axis]);
  columns->classes[i] = classification;
  if (columns->intensity) {
    columns->intensity[i] = intensity;
    columns->return_number[i] = return_number;
  }
}

/* In formats 0 to 5 the class shares its byte with three flags, which LAS 1.0 did not have. */
static unsigned short_class(const rbf_las *las, unsigned byte) {
  return las->minor_version == 0 ? byte : byte & 128 ? RBF_LAS_WITHHELD : byte & 31;
}

static rbf_status decode_plain(rbf_context *worker, const decoding *job, int64_t first,
                               int64_t end) {
  RBF_SCOPED_POOL(pool);
  const rbf_las *las = job->las;
  bool extended = las->format >= 6;
  uint8_t *buffer = RBF_TAKE(&pool, BUFFER, uint8_t);
  RBF_TRY(rbf_pool_check(worker, &pool));
  while (first < end) {
    int64_t bytes = RBF_MIN(end - first, BUFFER / las->record_length) * las->record_length;
    if (pread(las->descriptor, buffer, bytes, las->first_byte + first * las->record_length) !=
        bytes)
      return RBF_SYSTEM_FAIL(worker, "read", las->path);
    for (const uint8_t *record = buffer; record < buffer + bytes; record += las->record_length) {
      int32_t xyz[3];
      for (int64_t axis = 0; axis < 3; axis++)
        xyz[axis] = (int32_t)rbf_las_number(record + 4 * axis, 4);
      for (int64_t k = 0; job->columns->colours[0] && k < 3; k++)
        job->columns->colours[k][first] =
            (double)rbf_las_number(record + rbf_las_colour_offset(las) + 2 * k, 2);
      store(job, first++, xyz,
            !extended        ? short_class(las, record[15])
            : record[15] & 4 ? RBF_LAS_WITHHELD
                             : record[16],
            (unsigned)rbf_las_number(record + 12, 2), record[14] & (extended ? 15 : 7));
    }
  }
  return RBF_OK;
}

static bool unzip(const decoding *job, void *reader, int64_t first, int64_t end) {
  const laszip_calls *laszip = &job->laszip;
  bool extended = job->las->format >= 6;
  laszip_point *point;
  if (laszip->get_point_pointer(reader, &point) || (first && laszip->seek_point(reader, first)))
    return false;
  for (int64_t i = first; i < end; i++) {
    if (laszip->read_point(reader))
      return false;
    for (int k = 0; job->columns->colours[0] && k < 3; k++)
      job->columns->colours[k][i] = point->colours[k];
    store(job, i, point->xyz,
          !extended                     ? short_class(job->las, point->classification)
          : point->classification & 128 ? RBF_LAS_WITHHELD
                                        : point->extended_classification,
          point->intensity, extended ? point->extended_returns & 15 : point->returns & 7);
  }
  return true;
}

static rbf_status decode_zipped(rbf_context *worker, const decoding *job, int64_t first,
                                int64_t end) {
  const laszip_calls *laszip = &job->laszip;
  void *reader;
  if (laszip->create(&reader))
    return RBF_OUT_OF_MEMORY(worker);
  laszip->decompress_selective(reader, NEEDED_LAYERS |
                                           (job->columns->intensity ? INTENSITY_LAYER : 0) |
                                           (job->columns->colours[0] ? COLOUR_LAYER : 0));
  bool opened = !laszip->open_reader(reader, job->las->path, &(int32_t){0});
  rbf_status status = RBF_OK;
  if (!opened || !unzip(job, reader, first, end)) {
    char *cause = "";
    laszip->get_error(reader, &cause);
    status =
        RBF_FAIL(worker, RBF_BAD_FILE, "%s is damaged or truncated: %s", job->las->path, cause);
  }
  laszip->close_reader(reader);
  laszip->destroy(reader);
  return status;
}

static rbf_status decode_some(rbf_context *worker, void *shared, int64_t task) {
  const decoding *job = shared;
  int64_t first = task * CHUNK * CHUNKS_A_TASK;
  int64_t end = RBF_MIN(first + (int64_t)CHUNK * CHUNKS_A_TASK, job->las->count);
  return (job->las->compressed ? decode_zipped : decode_plain)(worker, job, first, end);
}

static rbf_status load_laszip(rbf_context *context, const char *path, laszip_calls *calls) {
  void *library = rbf_open_library(RBF_LASZIP_LIBRARY);
#define FIND(name) rbf_find_function(library, "laszip_" #name, (void *)&calls->name)
  if (library && FIND(create) && FIND(destroy) && FIND(get_error) && FIND(decompress_selective) &&
      FIND(open_reader) && FIND(close_reader) && FIND(get_point_pointer) && FIND(seek_point) &&
      FIND(read_point))
    return RBF_OK;
#undef FIND
  return RBF_FAIL(context, RBF_BAD_FILE,
                  "%s is compressed, and needs the LASzip library. Install it (apt install "
                  "liblaszip8, or conda install -c conda-forge laszip and put its lib folder on "
                  "LD_LIBRARY_PATH), or convert the file to .las",
                  path);
}

rbf_status rbf_las_decode(rbf_context *context, const rbf_las *las,
                          const rbf_las_columns *columns) {
  decoding job = {.las = las, .columns = columns};
  for (int axis = 0; axis < 3; axis++) {
    double divisor = round(1 / las->scale[axis]);
    job.divisors[axis] = fabs(divisor * las->scale[axis] - 1) < 1e-15 ? divisor : 0;
  }
  if (las->compressed)
    RBF_TRY(load_laszip(context, las->path, &job.laszip));
  return rbf_parallel_for(context, "reading",
                          rbf_ceil_div(las->count, (int64_t)CHUNK * CHUNKS_A_TASK), decode_some,
                          &job);
}
