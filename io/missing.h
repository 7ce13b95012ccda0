/* Numbers that stand for no number. */
#ifndef RBF_IO_MISSING_H
#define RBF_IO_MISSING_H

#include <math.h>
#include <stdbool.h>

/* The largest float or double, to however many digits it was printed, and netCDF's default fill. */
static inline bool rbf_is_filler(double number) {
  double size = fabs(number);
  return size > 9.9692e36 &&
         (size < 9.9693e36 || (size >= 3.4e38 && size < 3.41e38) || size > 1.79e308);
}

#endif
