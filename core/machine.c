#include "core/memory.h"

#include <rbfkit/machine.h>

bool rbf_has_memory(double bytes) {
  rbf_context unheard = {0};
  return rbf_require_memory(&unheard, bytes, "a job") == RBF_OK;
}
