#include "core/memory.h"

#include "core/machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, PAGE = 4096, HUGE_BLOCK = 4 << 20 };

struct rbf_block {
  struct rbf_block *next;
};

static bool size_of(int64_t count, size_t size, size_t *bytes) {
  return count >= 0 && !__builtin_mul_overflow((size_t)count, size, bytes) &&
         *bytes < (size_t)1 << 46;
}

/* Reading the kernel's files takes longer than a small job does. */
static double memory_for(double bytes) {
  return bytes < 2e6 ? INFINITY : bytes < 32e6 ? rbf_address_space_left() : rbf_memory_left("");
}

void *rbf_allocate(int64_t count, size_t size, bool zeroed) {
  size_t bytes;
  /* malloc grants more than a container has, and the kernel then kills the process that fills it.
   */
  if (!size_of(count, size, &bytes) || (double)bytes > memory_for((double)bytes))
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

rbf_size_text rbf_bytes_text(double bytes) {
  int unit = 0;
  for (bytes /= 1e3; bytes >= 999.5 && unit < 4; unit++)
    bytes /= 1e3;
  rbf_size_text size;
  snprintf(size.text, sizeof size.text, "%.3g %cB", bytes, "kMGTP"[unit]);
  return size;
}

void rbf_set_shortage_message(rbf_context *context, double bytes) {
  if (bytes < 1e5)
    rbf_set_message(context, "out of memory");
  else
    rbf_set_message(context, "out of memory: %s more were needed", rbf_bytes_text(bytes).text);
}

rbf_status rbf_pool_check(rbf_context *context, const rbf_pool *pool) {
  return pool->refused_bytes > 0 ? RBF_SHORT_OF_MEMORY(context, pool->refused_bytes) : RBF_OK;
}

void rbf_pool_release(rbf_pool *pool) {
  while (pool->blocks) {
    struct rbf_block *block = pool->blocks;
    pool->blocks = block->next;
    free(block);
  }
  pool->refused_bytes = 0;
}

rbf_status rbf_require_memory(rbf_context *context, double bytes, const char *job) {
  double available = memory_for(bytes);
  if (bytes <= available)
    return RBF_OK;
  return RBF_FAIL(context, RBF_NO_MEMORY, "%s needs %s of memory, and %s are available", job,
                  rbf_bytes_text(bytes).text, rbf_bytes_text(available).text);
}
