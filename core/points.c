#include <rbfkit/points.h>

#include <stdlib.h>

static void free_names(char **names, int count) {
  for (int i = 0; names && i < count; i++)
    free(names[i]);
  free(names);
}

void rbf_points_clear(rbf_points *points) {
  free(points->coords);
  free(points->values);
  free(points->smoothing);
  free(points->errors);
  free_names(points->coord_names, points->dims);
  free_names(points->value_names, points->outputs);
  free(points->crs);
  *points = (rbf_points){0};
}
