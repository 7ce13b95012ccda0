#include "solvers/lapack_calls.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

/* What OpenBLAS maps for each core and each caller, and the libraries' own size. */
static const size_t buffer_bytes = 130 << 20, library_bytes = 64 << 20;

/* Written once, and constant from then on. */
static const rbf_lapack_calls *_Atomic loaded;

static rbf_status require_address_space(rbf_context *context, size_t bytes) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY)
    return RBF_OK;
  void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (trial == MAP_FAILED)
    return RBF_FAIL(context, RBF_NO_MEMORY,
                    "this job's linear algebra needs %.3g GB more address space than is in use, "
                    "which the limit on virtual memory (ulimit -v) does not allow",
                    (double)bytes / 1e9);
  munmap(trial, bytes);
  return RBF_OK;
}

/* The module lies beside this library, wherever that was installed or moved to. */
static rbf_status open_module(rbf_context *context) {
  Dl_info self;
  const char *own = dladdr(&loaded, &self) ? self.dli_fname : "", *slash = strrchr(own, '/');
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - own) : 0, own, RBF_LAPACK_MODULE);
  void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  const rbf_lapack_calls *calls = module ? dlsym(module, "rbf_lapack_module") : NULL;
  if (!calls)
    return RBF_FAIL(context, RBF_BAD_FILE, "cannot load LAPACK: %s", dlerror());
  loaded = calls;
  return RBF_OK;
}

rbf_status rbf_lapack_load(rbf_context *context, const rbf_lapack_calls **calls) {
  if (!loaded) {
    RBF_TRY(require_address_space(context, library_bytes + (get_nprocs() + 1) * buffer_bytes));
    RBF_TRY(open_module(context));
  }
  *calls = loaded;
  return require_address_space(context, buffer_bytes);
}
