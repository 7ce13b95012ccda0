/* From stored numbers to real ones, by the netCDF and CF conventions. */
#include "io/hdf5/h5.h"
#include "io/missing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  hid_t dataset;
  bool single, whole;
  double turn; /* what a negative number gains, in signed storage that stands for unsigned */
} storage;

static storage storage_of(hid_t dataset) {
  RBF_H5_ID type = H5Dget_type(dataset);
  H5T_class_t kind = H5Tget_class(type);
  size_t size = H5Tget_size(type);
  storage form = {dataset, kind == H5T_FLOAT && size == sizeof(float), kind == H5T_INTEGER, 0};
  char *unsigned_mark = form.whole ? rbf_h5_text(dataset, "_Unsigned") : NULL;
  if (unsigned_mark && strcasecmp(unsigned_mark, "true") == 0)
    form.turn = ldexp(1, 8 * (int)size);
  free(unsigned_mark);
  return form;
}

/* An attribute's numbers as the data would hold them: it may be a double where they are floats. */
static int read_like_data(const storage *form, const char *name, int capacity, double *numbers) {
  int count = rbf_h5_numbers(form->dataset, name, capacity, numbers);
  for (int i = 0; i < count; i++)
    if (form->single && fabs(numbers[i]) < 3.4e38)
      numbers[i] = (float)numbers[i];
    else if (numbers[i] < 0)
      numbers[i] += form->turn;
  return count;
}

/* netCDF leaves this in whole numbers that were never written, and names it in no attribute. */
static bool read_default_fill(hid_t dataset, double *fill) {
  RBF_H5_ID creation = H5Dget_create_plist(dataset);
  return H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, fill) >= 0 &&
         (*fill == -32767 || *fill == 65535 || *fill == -2147483647 || *fill == 4294967295 ||
          *fill == -0x1p63 || *fill == 0x1p64);
}

static bool is_real(hid_t dataset, const char *name) {
  if (H5Aexists(dataset, name) <= 0)
    return false;
  RBF_H5_ID attribute = H5Aopen(dataset, name, H5P_DEFAULT);
  RBF_H5_ID type = H5Aget_type(attribute);
  return H5Tget_class(type) == H5T_FLOAT;
}

/* The valid range of the stored numbers. Many files state that of the real ones instead, and show
 * it by giving whole numbers a range of a floating type. */
static void read_range(const storage *form, double scale, double offset, double range[2]) {
  bool real = form->whole && (scale != 1 || offset != 0) &&
              (is_real(form->dataset, "valid_range") || is_real(form->dataset, "valid_min") ||
               is_real(form->dataset, "valid_max"));
  storage own = real ? (storage){.dataset = form->dataset} : *form;
  range[0] = -INFINITY, range[1] = INFINITY;
  read_like_data(&own, "valid_min", 1, &range[0]);
  read_like_data(&own, "valid_max", 1, &range[1]);
  read_like_data(&own, "valid_range", 2, range);
  if (real) {
    double a = round((range[0] - offset) / scale), b = round((range[1] - offset) / scale);
    range[0] = fmin(a, b), range[1] = fmax(a, b);
  }
}

void rbf_h5_unpack(hid_t dataset, int64_t count, double *numbers) {
  storage form = storage_of(dataset);
  rbf_packing packing = {.scale = rbf_h5_number(dataset, "scale_factor", 1),
                         .offset = rbf_h5_number(dataset, "add_offset", 0)};
  int fills = read_like_data(&form, "_FillValue", 1, packing.markers);
  if (!fills && form.whole)
    fills = read_default_fill(dataset, packing.markers);
  packing.marker_count =
      fills + read_like_data(&form, "missing_value", RBF_MOST_MARKERS - 1, packing.markers + fills);
  read_range(&form, packing.scale, packing.offset, packing.valid);
  for (int64_t i = 0; form.turn != 0 && i < count; i++)
    numbers[i] += numbers[i] < 0 ? form.turn : 0;
  rbf_unpack(&packing, count, numbers);
}
