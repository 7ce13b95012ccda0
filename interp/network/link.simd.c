#include "interp/network/link.h"

#include "core/vector.h"

enum { ROWS_AT_ONCE = 64 };

static void exponentiate(int64_t count, double *numbers) {
  int64_t at = 0;
  for (; at + RBF_LANES <= count; at += RBF_LANES)
    vec_store(numbers + at, vec_exp(vec_load(numbers + at)));
  for (; at < count; at++)
    numbers[at] = vec_exp(vec_all(numbers[at]))[0];
}

void RBF_SIMD(rbf_softmax)(int64_t count, int classes, double sharpness, double *sums) {
  for (; count > 0; count -= ROWS_AT_ONCE) {
    int64_t size = RBF_MIN(count, ROWS_AT_ONCE) * classes;
    for (double *row = sums; row < sums + size; row += classes) {
      double largest = row[0];
      for (int k = 1; k < classes; k++)
        largest = RBF_MAX(row[k], largest);
      for (int k = 0; k < classes; k++)
        row[k] = (row[k] - largest) * sharpness;
    }
    exponentiate(size, sums);
    for (double *end = sums + size; sums < end; sums += classes) {
      double total = 0;
      for (int k = 0; k < classes; k++)
        total += sums[k];
      double share = 1 / total;
      for (int k = 0; k < classes; k++)
        sums[k] *= share;
    }
  }
}
