/* The sphere that longitude and latitude refer to. */
#ifndef RBF_CORE_GLOBE_H
#define RBF_CORE_GLOBE_H

#include <rbfkit/grid.h>

#include <math.h>

#define RBF_EARTH_RADIUS 6371008.8 /* metres */
#define RBF_DEGREE (M_PI / 180)

/* The length of a unit of x and of y at `y`: metres a degree on the globe, otherwise 1. */
static inline void rbf_unit_lengths(const rbf_geometry *geometry, double y, double lengths[2]) {
  lengths[1] = geometry->geographic ? RBF_EARTH_RADIUS * RBF_DEGREE : 1;
  lengths[0] = geometry->geographic ? lengths[1] * fmax(cos(y * RBF_DEGREE), 1e-9) : 1;
}

#endif
