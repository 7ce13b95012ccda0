#include "tests/fuzz/script.h"

#include "io/hdf5/h5.h"

#include <hdf5_hl.h>
#include <unistd.h>

enum { MOST_RANK = 5, MOST_CELLS = 256, MOST_WORDS = 64, MOST_LINES = 40, WIDEST = 256 };

typedef struct {
  char *words[MOST_WORDS];
  int count;
} line;

static hid_t text_type(size_t size, H5T_str_t padding) {
  hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, size);
  H5Tset_strpad(type, padding);
  return type;
}

static hid_t simple_type(const char *name) {
  const struct {
    const char *name;
    hid_t type;
  } numbers[] = {{"f8", H5T_IEEE_F64LE}, {"f4", H5T_IEEE_F32LE}, {"F8", H5T_IEEE_F64BE},
                 {"i1", H5T_STD_I8LE},   {"i2", H5T_STD_I16BE},  {"i4", H5T_STD_I32LE},
                 {"i8", H5T_STD_I64LE},  {"u1", H5T_STD_U8LE},   {"u2", H5T_STD_U16LE},
                 {"u8", H5T_STD_U64LE},  {"b1", H5T_STD_B8LE}};
  for (size_t i = 0; i < FUZZ_COUNT(numbers); i++)
    if (strcmp(name, numbers[i].name) == 0)
      return H5Tcopy(numbers[i].type);
  hsize_t size = name[0] && name[1] > '0' && name[1] <= '9' ? name[1] - '0' : 24;
  switch (*name) {
  case 's':
    return text_type(size, H5T_STR_NULLPAD);
  case 'p':
    return text_type(size, H5T_STR_SPACEPAD);
  case 'v':
    return text_type(H5T_VARIABLE, H5T_STR_NULLTERM);
  case 'a':
    return H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &size);
  case 'o':
    return H5Tcreate(H5T_OPAQUE, size);
  case 'e': {
    hid_t type = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
  }
  default:
    return H5I_INVALID_HID;
  }
}

static hid_t make_type(char *members) {
  if (!strchr(members, ':'))
    return simple_type(members);
  hid_t type = H5Tcreate(H5T_COMPOUND, WIDEST);
  size_t used = 0;
  for (char *member; (member = strsep(&members, ","));) {
    const char *name = strsep(&member, ":");
    RBF_H5_ID part = member ? simple_type(member) : H5I_INVALID_HID;
    if (part >= 0 && H5Tinsert(type, name, used, part) >= 0)
      used += H5Tget_size(part);
  }
  if (used > 0 && H5Tpack(type) >= 0)
    return type;
  H5Tclose(type);
  return H5I_INVALID_HID;
}

/* A shape is small, or else so large that no reader can try to hold it. */
static hid_t make_space(char *text) {
  if (*text == '-' || *text == 'n')
    return H5Screate(*text == '-' ? H5S_SCALAR : H5S_NULL);
  hsize_t shape[MOST_RANK];
  int rank = 0;
  double cells = 1;
  for (char *side; rank < MOST_RANK && (side = strsep(&text, "x")); rank++) {
    shape[rank] = strtoull(side, NULL, 10);
    cells *= shape[rank] ? (double)shape[rank] : 1;
  }
  return cells <= MOST_CELLS || (cells > 1e12 && cells < 1e16) ? H5Screate_simple(rank, shape, NULL)
                                                               : H5I_INVALID_HID;
}

static void put_simple(hid_t type, const char *word, char *cell) {
  size_t size = H5Tget_size(type);
  H5T_class_t kind = H5Tget_class(type);
  double number[2] = {strtod(word, NULL)};
  if (H5Tis_variable_str(type) > 0)
    memcpy(cell, (const void *)&word, sizeof word);
  else if (kind == H5T_STRING)
    memcpy(cell, word, strnlen(word, size));
  else if (kind == H5T_ARRAY)
    for (size_t at = 0; at < size; at += sizeof *number, ++*number)
      memcpy(cell + at, number, sizeof *number);
  else if (kind > H5T_FLOAT)
    *cell = *number > 0;
  else if (H5Tconvert(H5T_NATIVE_DOUBLE, type, 1, number, NULL, H5P_DEFAULT) >= 0)
    memcpy(cell, number, size);
}

/* NULL for a shape that is left empty. */
static const char *fill_cells(hid_t type, hid_t space, char *const *values, int count) {
  static char cells[MOST_CELLS * WIDEST];
  int64_t total = H5Sget_simple_extent_npoints(space), next = 0;
  if (total <= 0 || total > MOST_CELLS || count == 0)
    return NULL;
  size_t size = H5Tget_size(type);
  memset(cells, 0, total * size);
  int members = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
  for (char *cell = cells; cell < cells + total * size; cell += size) {
    if (!members)
      put_simple(type, values[next++ % count], cell);
    for (int i = 0; i < members; i++) {
      RBF_H5_ID part = H5Tget_member_type(type, i);
      put_simple(part, values[next++ % count], cell + H5Tget_member_offset(type, i));
    }
  }
  return cells;
}

static void add_array(hid_t file, hid_t parents, const line *l, bool attribute) {
  char *const *rest = l->words + 2 + attribute;
  int values = l->count - 4 - attribute;
  if (values < 0)
    return;
  RBF_H5_ID type = make_type(rest[0]);
  RBF_H5_ID space = make_space(rest[1]);
  if (type < 0 || space < 0 || (attribute && H5Sget_simple_extent_npoints(space) > MOST_CELLS))
    return;
  const char *cells = fill_cells(type, space, rest + 2, values);
  RBF_H5_ID made =
      attribute ? H5Acreate_by_name(file, l->words[1], l->words[2], type, space, H5P_DEFAULT,
                                    H5P_DEFAULT, H5P_DEFAULT)
                : H5Dcreate2(file, l->words[1], type, space, parents, H5P_DEFAULT, H5P_DEFAULT);
  if (made >= 0 && cells && attribute)
    H5Awrite(made, type, cells);
  else if (made >= 0 && cells)
    H5Dwrite(made, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells);
}

static void attach_scale(hid_t file, const line *l) {
  RBF_H5_ID dataset = H5Dopen2(file, l->words[1], H5P_DEFAULT);
  RBF_H5_ID scale = H5Dopen2(file, l->words[3], H5P_DEFAULT);
  if (dataset >= 0 && scale >= 0)
    H5DSattach_scale(dataset, scale, (l->words[2][0] - '0') & 3);
}

/* The library's own code for scales trusts the attributes that it finds, so they come first. */
static void run_line(hid_t file, hid_t parents, char *text, bool *scales_allowed) {
  line l = {.count = 0};
  for (char *word; l.count < MOST_WORDS && (word = strsep(&text, " "));)
    l.words[l.count++] = word;
  for (int i = 0; i < l.count; i++)
    for (char *at = l.words[i]; (at = strchr(at, '~'));)
      *at = ' ';
  if (l.count < 3)
    return;
  char verb = *l.words[0];
  *scales_allowed &= verb != 'a';
  if (verb == 'd' || verb == 'a')
    add_array(file, parents, &l, verb == 'a');
  else if (verb == 's' && l.count > 3 && *scales_allowed)
    attach_scale(file, &l);
  else if (verb == 'l')
    H5Lcreate_soft(l.words[2], file, l.words[1], parents, H5P_DEFAULT);
  else if (verb == 'h')
    H5Lcreate_hard(file, l.words[2], file, l.words[1], parents, H5P_DEFAULT);
}

const char *fuzz_write_hdf5(fuzz_case *input) {
  RBF_H5_QUIET;
  const char *path = fuzz_path("h5");
  unlink(path);
  RBF_H5_ID file = H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
  RBF_H5_ID parents = H5Pcreate(H5P_LINK_CREATE);
  FUZZ_REQUIRE(file >= 0 && H5Pset_create_intermediate_group(parents, true) >= 0);
  char text[1024];
  bool scales_allowed = true;
  for (int i = 0; i < MOST_LINES && fuzz_line(input, text, sizeof text); i++)
    run_line(file, parents, text, &scales_allowed);
  return path;
}
