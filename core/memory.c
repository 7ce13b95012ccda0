#include "core/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { ALIGNMENT = 64, PAGE = 4096, HUGE_BLOCK = 4 << 20 };

struct rbf_block {
  struct rbf_block *next;
};

static bool size_of(int64_t count, size_t size, size_t *bytes) {
  return count >= 0 && !__builtin_mul_overflow((size_t)count, size, bytes) &&
         *bytes < (size_t)1 << 46;
}

void *rbf_allocate(int64_t count, size_t size, bool zeroed) {
  size_t bytes;
  if (!size_of(count, size, &bytes))
    return NULL;
  char *block = zeroed ? calloc(bytes + !bytes, 1) : malloc(bytes + !bytes);
#ifdef MADV_HUGEPAGE
  /* Faulting in small pages costs more than filling them. */
  if (block && bytes >= HUGE_BLOCK)
    madvise(block + (PAGE - (uintptr_t)block % PAGE), bytes - PAGE, MADV_HUGEPAGE);
#endif
  return block;
}

void *rbf_pool_take(rbf_pool *pool, int64_t count, size_t size, bool zeroed) {
  size_t bytes;
  struct rbf_block *block = NULL;
  if (pool->refused_bytes > 0)
    return NULL;
  if (size_of(count, size, &bytes))
    block = rbf_allocate((int64_t)bytes + ALIGNMENT, 1, zeroed);
  if (!block) {
    pool->refused_bytes = fabs((double)count) * (double)size + 1;
    return NULL;
  }
  block->next = pool->blocks;
  pool->blocks = block;
  return (char *)block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
}

rbf_status rbf_pool_check(rbf_context *context, const rbf_pool *pool) {
  if (pool->refused_bytes > 0)
    return RBF_FAIL(context, RBF_NO_MEMORY, "out of memory: %.3g MB more were needed",
                    pool->refused_bytes / 1e6);
  return RBF_OK;
}

void rbf_pool_release(rbf_pool *pool) {
  while (pool->blocks) {
    struct rbf_block *block = pool->blocks;
    pool->blocks = block->next;
    free(block);
  }
  pool->refused_bytes = 0;
}

/* The number after `key` at the start of a line of a kernel file, or `fallback`. */
static double kernel_figure(const char *path, const char *key, double fallback) {
  FILE *file = fopen(path, "r");
  if (!file)
    return fallback;
  double figure = fallback;
  char line[256];
  size_t length = strlen(key);
  while (fgets(line, sizeof line, file))
    if (strncmp(line, key, length) == 0) {
      char *end;
      double number = strtod(line + length, &end);
      figure = end > line + length ? number : fallback;
      break;
    }
  fclose(file);
  return figure;
}

static double available_memory(void) {
  double machine = 1024 * kernel_figure("/proc/meminfo", "MemAvailable:", INFINITY);
  double container = kernel_figure("/sys/fs/cgroup/memory.max", "", INFINITY) -
                     kernel_figure("/sys/fs/cgroup/memory.stat", "anon ", 0);
  double old_container =
      kernel_figure("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", INFINITY) -
      kernel_figure("/sys/fs/cgroup/memory/memory.stat", "total_rss ", 0);
  double process = INFINITY;
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    process = (double)limit.rlim_cur - 1024 * kernel_figure("/proc/self/status", "VmSize:", 0);
  return fmax(0, fmin(fmin(machine, process), fmin(container, old_container)));
}

rbf_status rbf_require_memory(rbf_context *context, double bytes, const char *job) {
  /* Asking the kernel takes longer than a small job does. */
  double available = bytes < 32e6 ? INFINITY : available_memory();
  if (bytes <= available)
    return RBF_OK;
  return RBF_FAIL(context, RBF_NO_MEMORY, "%s needs %.3g GB of memory, and %.3g GB are available",
                  job, bytes / 1e9, available / 1e9);
}
