/* From labels to numbered classes. */
#ifndef RBF_INTERP_NETWORK_CLASSES_H
#define RBF_INTERP_NETWORK_CLASSES_H

#include "core/memory.h"

#include <rbfkit/points.h>

typedef struct {
  int count;
  const char **names; /* [count] */
  int32_t *of_row;    /* [rows]; -1 for a row that has no label or lacks an input */
} rbf_classes;

/* With `labels` NULL, the points' one value column holds them. */
rbf_status rbf_find_classes(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                            const char *const *labels, rbf_classes *classes);

#endif
