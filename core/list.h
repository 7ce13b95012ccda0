/* Arrays that grow at their end. */
#ifndef RBF_CORE_LIST_H
#define RBF_CORE_LIST_H

#include "core/memory.h"

#include <stdlib.h>

/* Start one as {0}. Its items are one block of malloc's, which a caller may take over. */
typedef struct {
  void *items;
  int64_t count, capacity;
} rbf_list;

static inline void rbf_list_release(rbf_list *list) {
  free(list->items);
  *list = (rbf_list){0};
}

#define RBF_SCOPED_LIST(name) __attribute__((cleanup(rbf_list_release))) rbf_list name = {0}

/* Makes room for `more` items of `size` bytes. The items may move. */
static inline rbf_status rbf_list_reserve(rbf_context *context, rbf_list *list, int64_t more,
                                          size_t size) {
  if (list->items && list->count + more <= list->capacity)
    return RBF_OK;
  int64_t capacity = RBF_MAX(list->count + more, 2 * list->capacity) + 16;
  double growth = (double)(capacity - list->capacity) * (double)size;
  RBF_TRY(rbf_require_memory(context, growth, "going on"));
  void *items = realloc(list->items, (size_t)capacity * size);
  if (!items)
    return RBF_SHORT_OF_MEMORY(context, growth);
  list->items = items;
  list->capacity = capacity;
  return RBF_OK;
}

/* The next item, for which there must be room. */
#define RBF_LIST_NEXT(list, type) (((type *)(list)->items)[(list)->count++])

/* Hands the items to the caller, and leaves the list empty. */
static inline void *rbf_list_take(rbf_list *list) {
  void *items = list->items;
  *list = (rbf_list){0};
  return items;
}

#endif
