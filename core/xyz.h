/* Vectors in space. An array [count][3] of doubles is also an array of these. */
#ifndef RBF_CORE_XYZ_H
#define RBF_CORE_XYZ_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef union {
  struct {
    double x, y, z;
  };
  double at[3];
} rbf_xyz;

static inline rbf_xyz xyz(double x, double y, double z) {
  return (rbf_xyz){.at = {x, y, z}};
}

static inline rbf_xyz xyz_add(rbf_xyz a, rbf_xyz b) {
  return xyz(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline rbf_xyz xyz_sub(rbf_xyz a, rbf_xyz b) {
  return xyz(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline rbf_xyz xyz_scale(rbf_xyz a, double factor) {
  return xyz(a.x * factor, a.y * factor, a.z * factor);
}

/* from + amount * direction */
static inline rbf_xyz xyz_step(rbf_xyz from, rbf_xyz direction, double amount) {
  return xyz_add(from, xyz_scale(direction, amount));
}

static inline double xyz_dot(rbf_xyz a, rbf_xyz b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline rbf_xyz xyz_cross(rbf_xyz a, rbf_xyz b) {
  return xyz(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double xyz_length(rbf_xyz a) {
  return sqrt(xyz_dot(a, a));
}

static inline double xyz_square_distance(rbf_xyz a, rbf_xyz b) {
  return xyz_dot(xyz_sub(a, b), xyz_sub(a, b));
}

/* Zero for a vector that is zero or not finite. */
static inline rbf_xyz xyz_unit(rbf_xyz a) {
  double length = xyz_length(a);
  return length > 0 && length < INFINITY ? xyz_scale(a, 1 / length) : xyz(0, 0, 0);
}

static inline bool xyz_is_zero(rbf_xyz a) {
  return a.x == 0 && a.y == 0 && a.z == 0;
}

/* A unit vector at right angles to a vector that is not zero. */
static inline rbf_xyz xyz_across(rbf_xyz a) {
  return xyz_unit(fabs(a.x) > fabs(a.z) ? xyz(-a.y, a.x, 0) : xyz(0, -a.z, a.y));
}

/* The normal of the triangle a, b, c, as long as twice its area. */
static inline rbf_xyz xyz_facing(rbf_xyz a, rbf_xyz b, rbf_xyz c) {
  return xyz_cross(xyz_sub(b, a), xyz_sub(c, a));
}

typedef struct {
  rbf_xyz low, high;
} rbf_box;

#define RBF_EMPTY_BOX                                                                              \
  ((rbf_box){xyz(INFINITY, INFINITY, INFINITY), xyz(-INFINITY, -INFINITY, -INFINITY)})

static inline void rbf_extend_box(rbf_box *box, rbf_xyz point) {
  for (int axis = 0; axis < 3; axis++) {
    box->low.at[axis] = point.at[axis] < box->low.at[axis] ? point.at[axis] : box->low.at[axis];
    box->high.at[axis] = point.at[axis] > box->high.at[axis] ? point.at[axis] : box->high.at[axis];
  }
}

/* Coordinates that are NaN are passed over. */
static inline rbf_box rbf_box_around(int64_t count, const rbf_xyz *points) {
  rbf_box box = RBF_EMPTY_BOX;
  for (int64_t i = 0; i < count; i++)
    rbf_extend_box(&box, points[i]);
  return box;
}

static inline double rbf_box_diagonal(rbf_box box) {
  return xyz_length(xyz_sub(box.high, box.low));
}

#endif
