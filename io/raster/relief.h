/* The preview of a grid: coloured, shaded relief with axes and a scale. */
#ifndef RBF_IO_RASTER_RELIEF_H
#define RBF_IO_RASTER_RELIEF_H

#include "core/memory.h"

#include <rbfkit/grid.h>

/* The first plane, averaged over blocks of nodes as it streams past. */
typedef struct {
  const rbf_grid *header;
  int64_t stride;
  rbf_grid small;
  double *counts;
} rbf_relief;

rbf_status rbf_relief_start(rbf_context *context, rbf_pool *pool, const rbf_grid *header,
                            rbf_relief *relief);
void rbf_relief_add(rbf_relief *relief, const rbf_window *window, const double *values);
rbf_status rbf_relief_save(rbf_context *context, rbf_relief *relief, const char *path);

#endif
