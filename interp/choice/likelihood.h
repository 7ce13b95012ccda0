/* How likely a few hundred values are, as a Gaussian process with a given kernel, scales and
 * smoothing, an unknown mean and the likeliest variance. Unlike held-out error this has cheap
 * derivatives, so dozens of scales can be fitted at once. */
#ifndef RBF_INTERP_CHOICE_LIKELIHOOD_H
#define RBF_INTERP_CHOICE_LIKELIHOOD_H

#include "core/memory.h"
#include "core/simd.h"
#include "interp/kernel.h"

typedef struct {
  int dims;
  int64_t count, outputs;
  int64_t stride;   /* the count in whole panels; the spare places of each array are zero */
  double *coords;   /* [dims][stride] */
  double *values;   /* [outputs][stride], as shares of their range; no column is constant */
  double *variance; /* [stride]: each point's multiple of the smoothing */
} rbf_subset;

/* The settings are the logarithms of each coordinate's scale and, last, of the smoothing. */
typedef struct {
  const rbf_subset *subset;
  rbf_kernel kernel;
  double smoothing;
  double cost;         /* minus the log-likelihood; infinite if rounding error swamps the matrix */
  double *gradient;    /* [dims + 1] */
  double *curvature;   /* [dims + 1][dims + 1]: the average information, which is never negative */
  double error, worst; /* the root mean square and the largest of the leave-one-out errors */
  struct rbf_likelihood_work *work;
} rbf_likelihood;

rbf_status rbf_likelihood_create(rbf_context *context, rbf_pool *pool, const rbf_subset *subset,
                                 rbf_likelihood *likelihood);

/* Sets the cost. The kernel must be definite beside a constant. */
rbf_status rbf_likelihood_at(rbf_context *context, rbf_likelihood *likelihood, rbf_kernel kernel,
                             const double *settings);

/* Sets the derivatives and errors for the last settings, whose cost must be finite. */
rbf_status rbf_likelihood_differentiate(rbf_context *context, rbf_likelihood *likelihood);

/* The RBF_PANEL points from `first` against points `from` to `count` - 1 of coords [dims][stride].
 */
typedef struct {
  int dims;
  int64_t stride, first, from, count;
  const double *coords;
} rbf_pairs;

/* Their squared distances [count][RBF_PANEL]. */
RBF_SIMD_DECLARE(void, rbf_pair_squares, const rbf_pairs *pairs, double *squares);

/* For each axis and point of the panel, the sum of weights [count][RBF_PANEL] times the squared
 * offsets along that axis. The sums are [dims][stride]. */
RBF_SIMD_DECLARE(void, rbf_pair_moments, const rbf_pairs *pairs, const double *weights,
                 double *sums);

#endif
