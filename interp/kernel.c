#include "interp/kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const rbf_kernel_traits table[] = {
#define ROW(id, ...) {__VA_ARGS__},
    RBF_KERNELS(ROW)
#undef ROW
};

rbf_kernel_traits rbf_kernel_describe(const rbf_kernel *kernel) {
  rbf_kernel_traits traits = table[kernel->id];
  if (kernel->id == RBF_POWER) {
    traits.scaling = kernel->exponent;
    traits.default_degree = traits.least_degree = kernel->exponent >= 2;
  }
  return traits;
}

bool rbf_kernel_is_compact(rbf_kernel_id id) {
  return table[id].tail == RBF_COMPACT;
}

double rbf_kernel_reach(const rbf_kernel *kernel) {
  /* exp(-49) is 5e-22, below rounding error even under weights that cancel to five digits. */
  double reach = rbf_kernel_is_compact(kernel->id) ? 1 : kernel->id == RBF_GAUSSIAN ? 7 : INFINITY;
  return reach / kernel->epsilon;
}

rbf_status rbf_kernel_find(rbf_context *context, const char *name, rbf_kernel_id *id) {
  char spelled[32], names[256] = "";
  snprintf(spelled, sizeof spelled, "%s", name);
  for (char *hyphen; (hyphen = strchr(spelled, '-'));)
    *hyphen = '_';
  for (int i = 0; i < RBF_KERNEL_COUNT; i++)
    if (*name && (!strcasecmp(spelled, table[i].name) || !strcasecmp(spelled, table[i].alias))) {
      *id = (rbf_kernel_id)i;
      return RBF_OK;
    }
  for (int i = 0, used = 0; i < RBF_KERNEL_COUNT; i++)
    used += snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", table[i].name);
  return RBF_FAIL(context, RBF_BAD_ARGUMENT, "there is no kernel '%s'; the kernels are %s", name,
                  names);
}

rbf_kernel rbf_power_kernel(double exponent, double epsilon) {
  rbf_kernel_id id = exponent == 1   ? RBF_LINEAR
                     : exponent == 2 ? RBF_THIN_PLATE
                     : exponent == 3 ? RBF_CUBIC
                     : exponent == 5 ? RBF_QUINTIC
                                     : RBF_POWER;
  return (rbf_kernel){id, epsilon, exponent};
}

void rbf_rescale_kernel(rbf_kernel *kernel, double epsilon, double *smoothing) {
  double scaling = rbf_kernel_describe(kernel).scaling;
  if (scaling == 0)
    return;
  *smoothing *= pow(epsilon / kernel->epsilon, scaling);
  kernel->epsilon = epsilon;
}

void rbf_kernel_store(const rbf_kernel *kernel, rbf_record *record) {
  rbf_record_put_text(record, "kernel", table[kernel->id].name);
  rbf_record_put_real(record, "epsilon", kernel->epsilon);
  if (kernel->id == RBF_POWER)
    rbf_record_put_real(record, "exponent", kernel->exponent);
}

rbf_status rbf_kernel_load(rbf_context *context, const rbf_record *record, rbf_kernel *kernel) {
  const char *name = rbf_record_text(record, "kernel");
  kernel->epsilon = rbf_record_number(record, "epsilon");
  kernel->exponent = rbf_record_number(record, "exponent");
  if (!name || rbf_kernel_find(context, name, &kernel->id) != RBF_OK)
    return RBF_FAIL(context, RBF_BAD_DATA, "the model's kernel '%s' is unknown", name ? name : "");
  if (!(kernel->epsilon > 0 && isfinite(kernel->epsilon)) ||
      (kernel->id == RBF_POWER && !(kernel->exponent > 0 && kernel->exponent < 4)))
    return RBF_FAIL(context, RBF_BAD_DATA, "the model's epsilon or exponent is out of range");
  return RBF_OK;
}
