/* Reads fields a block of rows at a time. Each dataset is read once as it is stored, so that its
 * chunks are not inflated again for every column. */
#include "io/hdf5/fields.h"

#include <rbfkit/points.h>

#include <stdlib.h>
#include <string.h>

enum { BLOCK_NUMBERS = 1 << 18, FEWEST_BLOCK_ROWS = 1 << 14 };

typedef struct {
  int64_t first, rows;
} block;

/* One dataset's share of a block. */
typedef struct {
  hid_t dataset, type;
  int64_t width;
  const char *bytes;
} slab;

static rbf_status convert(rbf_h5_source *source, const slab *stored, hid_t item, const char *path,
                          int64_t rows, const char *items, double *numbers) {
  /* PyTables stores booleans as bits, which HDF5 does not convert. */
  bool bits = H5Tget_class(item) == H5T_BITFIELD && H5Tget_size(item) == 1;
  if (H5Tconvert(bits ? H5T_NATIVE_UINT8 : item, H5T_NATIVE_DOUBLE, rows, (void *)items, NULL,
                 H5P_DEFAULT) < 0)
    return RBF_H5_FAIL(source->context, source->name, "convert", path);
  if (items != (const char *)numbers)
    memcpy(numbers, items, rows * sizeof *numbers);
  rbf_h5_unpack(stored->dataset, rows, numbers);
  return RBF_OK;
}

static rbf_status label(rbf_context *context, hid_t item, int64_t rows, const char *items,
                        rbf_column *column) {
  char **texts = rbf_h5_gather_texts(item, rows, items);
  rbf_status status = texts ? rbf_column_set_labels(context, column, rows, (const char **)texts)
                            : RBF_OUT_OF_MEMORY(context);
  free(texts);
  return status;
}

static rbf_status extract(rbf_h5_source *source, const slab *stored, const rbf_h5_field *field,
                          int64_t rows, rbf_column *column) {
  RBF_H5_ID member =
      field->member < 0 ? H5Tcopy(stored->type) : H5Tget_member_type(stored->type, field->member);
  RBF_H5_ID item = H5Tget_class(member) == H5T_ARRAY ? H5Tget_super(member) : H5Tcopy(member);
  size_t size = H5Tget_size(item), record = H5Tget_size(stored->type);
  size_t stride = field->transposed ? record : record * stored->width;
  size_t offset = field->member >= 0 ? H5Tget_member_offset(stored->type, field->member) : 0;
  offset += field->element * size * (field->transposed ? rows : 1);
  if (rows > 0 && offset + (rows - 1) * stride + size > rows * stored->width * record)
    return RBF_H5_FAIL(source->context, source->name, "read", field->dataset.path);
  bool text = H5Tget_class(item) == H5T_STRING;
  RBF_SCOPED_POOL(pool);
  char *items = text || size > sizeof(double) ? rbf_pool_take(&pool, rows, size, false)
                                              : (char *)column->numbers;
  RBF_TRY(rbf_pool_check(source->context, &pool));
  const char *from = stored->bytes + offset;
  for (int64_t row = 0; row < rows; row++)
    if (size == sizeof(double))
      memcpy(items + row * sizeof(double), from + row * stride, sizeof(double));
    else
      memcpy(items + row * size, from + row * stride, size);
  return text ? label(source->context, item, rows, items, column)
              : convert(source, stored, item, field->dataset.path, rows, items, column->numbers);
}

static hid_t select_block(hid_t dataset, const rbf_h5_field *field, const rbf_h5_fields *fields,
                          block part, hid_t *memory) {
  hid_t space = H5Dget_space(dataset);
  hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
  int rank = H5Sget_simple_extent_dims(space, count, NULL), axis = field->transposed ? rank - 1 : 0;
  if (rank > 0 && part.rows < fields->rows) {
    start[axis] = part.first;
    count[axis] = part.rows;
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
  }
  /* HDF5 is many times slower when the two spaces differ in rank. */
  *memory = H5Screate_simple(rank, count, NULL);
  return space;
}

static bool same_dataset(const rbf_h5_field *a, const rbf_h5_field *b) {
  return strcmp(a->dataset.path, b->dataset.path) == 0;
}

/* Fills the columns from `first` to before `end`, which lie in one dataset. */
static rbf_status read_dataset(rbf_h5_source *source, const rbf_h5_fields *fields, int first,
                               int end, block part, rbf_table *table) {
  const rbf_h5_field *field = &fields->fields[first];
  RBF_H5_ID dataset = H5Dopen2(source->file, field->dataset.path, H5P_DEFAULT);
  if (dataset < 0)
    return RBF_H5_FAIL(source->context, source->name, "open", field->dataset.path);
  RBF_H5_ID type = H5Dget_type(dataset);
  RBF_H5_ID memory = H5I_INVALID_HID;
  RBF_H5_ID space = select_block(dataset, field, fields, part, &memory);
  int64_t width = fields->rows ? field->dataset.size / fields->rows : 0;
  RBF_TRY(rbf_require_memory(source->context,
                             (double)part.rows * (double)width * (double)H5Tget_size(type),
                             source->name));
  RBF_SCOPED_POOL(pool);
  char *bytes = rbf_pool_take(&pool, part.rows * width, H5Tget_size(type), true);
  RBF_TRY(rbf_pool_check(source->context, &pool));
  RBF_TRY(rbf_h5_read(source->context, source->name, dataset, type, memory, space, bytes));
  char *units = field->member < 0 ? rbf_h5_text(dataset, "units") : NULL;
  rbf_status status = RBF_OK;
  for (int i = first; i < end && status == RBF_OK; i++) {
    /* One text serves every column, and several lines serve one each. */
    const char *line = units;
    for (int64_t skipped = 0; line && skipped < fields->fields[i].element && strchr(line, '\n');
         skipped++)
      line = strchr(line, '\n') + 1;
    if (line && *line && *line != '\n')
      table->columns[i].units = strndup(line, strcspn(line, "\n"));
    status = extract(source, &(slab){dataset, type, width, bytes}, &fields->fields[i], part.rows,
                     &table->columns[i]);
  }
  free(units);
  if (field->dataset.type == H5T_STRING || field->dataset.type == H5T_COMPOUND)
    H5Dvlen_reclaim(type, memory, H5P_DEFAULT, bytes);
  return status;
}

/* The columns of one matrix, named "points:1" and so on, are as good as unnamed. */
static bool has_name(const rbf_h5_field *field) {
  return field->member >= 0 ||
         (!strchr(field->name, ':') && !rbf_h5_is_coordinate_matrix(&field->dataset)) ||
         strncmp(field->name, rbf_h5_leaf(field->dataset.path),
                 strlen(rbf_h5_leaf(field->dataset.path))) != 0;
}

static rbf_status read_block(rbf_h5_source *source, const rbf_h5_fields *fields, block part,
                             rbf_table *table) {
  rbf_context *context = source->context;
  RBF_TRY(rbf_table_start(context, source->name, table));
  RBF_TRY(rbf_require_memory(context, 8.0 * (double)part.rows * fields->count, source->name));
  table->rows = part.rows;
  table->dims = fields->dims;
  table->outputs = fields->outputs;
  table->unordered = fields->unordered;
  table->crs = rbf_h5_text(source->file, "crs");
  for (int i = 0; i < fields->count; i++) {
    double *numbers;
    table->named |= has_name(&fields->fields[i]);
    RBF_TRY(rbf_table_add(context, table, fields->fields[i].name, NULL, &numbers));
    table->columns[i].aliases = strdup(fields->fields[i].aliases);
    if (!table->columns[i].aliases)
      return RBF_OUT_OF_MEMORY(context);
  }
  for (int first = 0, end = 0; first < fields->count; first = end) {
    while (end < fields->count && same_dataset(&fields->fields[first], &fields->fields[end]))
      end++;
    RBF_TRY(read_dataset(source, fields, first, end, part, table));
  }
  return RBF_OK;
}

/* A whole number of the first dataset's chunks. */
static int64_t block_rows(const rbf_h5_source *source, const rbf_h5_fields *fields) {
  int64_t rows = RBF_MAX(BLOCK_NUMBERS / fields->count, FEWEST_BLOCK_ROWS);
  if (fields->rows <= rows)
    return rows;
  RBF_H5_ID dataset = H5Dopen2(source->file, fields->fields->dataset.path, H5P_DEFAULT);
  RBF_H5_ID creation = H5Dget_create_plist(dataset);
  hsize_t chunk[H5S_MAX_RANK];
  int rank =
      H5Pget_layout(creation) == H5D_CHUNKED ? H5Pget_chunk(creation, H5S_MAX_RANK, chunk) : 0;
  return rank > 0 ? rbf_round_up(rows, (int64_t)chunk[fields->fields->transposed ? rank - 1 : 0])
                  : rows;
}

rbf_status rbf_h5_read_fields(rbf_h5_source *source, const rbf_scan *scan,
                              const rbf_h5_fields *fields, double from, double to) {
  if (fields->count == 0)
    return RBF_FAIL(source->context, RBF_BAD_DATA,
                    "%s holds no columns there; `rbfkit info` lists its datasets", source->name);
  /* Queries stream, but a small file may claim more unwritten rows than any run could finish. */
  int64_t most = (scan->query_dims ? 100 : 1) * (int64_t)RBF_MAX_POINTS;
  if (fields->rows > most)
    return RBF_FAIL(source->context, RBF_BAD_DATA, "%s has %lld rows, and the most allowed is %lld",
                    source->name, (long long)fields->rows, (long long)most);
  int64_t step = scan->whole || fields->flat ? fields->rows : block_rows(source, fields), first = 0;
  do {
    rbf_table table = {0};
    block part = {first, RBF_MIN(step, fields->rows - first)};
    first += part.rows;
    double done = from + (to - from) * (double)first / (double)RBF_MAX(fields->rows, 1);
    RBF_TRY(rbf_scan_deliver(source->context, scan, &table, done,
                             read_block(source, fields, part, &table)));
  } while (first < fields->rows);
  return RBF_OK;
}
