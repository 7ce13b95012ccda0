/* The likeliest smooth kernel for a sample of the points, with its scales and smoothing. */
#ifndef RBF_INTERP_CHOICE_LIKELIEST_H
#define RBF_INTERP_CHOICE_LIKELIEST_H

#include "interp/choice/sites.h"

typedef struct {
  rbf_kernel kernel; /* multiquadric or Gaussian; its epsilon is NaN if none was found */
  double smoothing;
  double lead;         /* in log-likelihood, over the trial's kernel; infinite above three axes */
  double error, worst; /* leave-one-out: the root mean square and the largest, in ranges */
  bool whole;          /* the sample was all the points */
  int trials;
} rbf_likeliest;

/* The first `tied` axes keep their scale, as the first always does. Unless it is NULL, `scales`
 * [dims] receives each axis's. The predictor need not be prepared. The trial's scales and
 * anisotropy are applied to the points first. */
rbf_status rbf_find_likeliest(rbf_context *context, const rbf_predictor *data,
                              const rbf_trial *metric, int tied, double *scales,
                              rbf_likeliest *found);

/* Smoothing that only keeps a flat kernel's matrix definite in spite of rounding error. */
#define RBF_TRACE_OF_SMOOTHING 1e-11

#endif
