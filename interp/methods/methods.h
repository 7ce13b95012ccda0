/* The ways to solve a problem. Each writes a model's contents, "kind" included. */
#ifndef RBF_INTERP_METHODS_METHODS_H
#define RBF_INTERP_METHODS_METHODS_H

#include "interp/expansion.h"
#include "interp/space/tree.h"
#include "interp/system.h"

typedef struct {
  rbf_equations equations;
  const rbf_tree *tree; /* over the equations' points, in their order */
  int64_t outputs;
  double *values;        /* [outputs][count] */
  const double *allowed; /* [outputs]: the largest residual that the tolerance allows */
} rbf_problem;

/* Starts at zero. Whether the residuals are small enough is for the caller to judge. */
typedef struct {
  double *residuals;                     /* [outputs]: the largest found */
  double largest_misfit, square_misfits; /* what smoothing leaves: the largest, and the sum */
  int64_t iterations;
} rbf_outcome;

/* Values may be NaN, in up to half of a column; they are replaced by the fitted ones. */
rbf_status rbf_solve_dense(rbf_context *context, const rbf_problem *problem, rbf_record *contents,
                           rbf_outcome *outcome);
rbf_status rbf_solve_least_squares(rbf_context *context, const rbf_problem *problem,
                                   rbf_record *contents, rbf_outcome *outcome);

double rbf_dense_bytes(const rbf_problem *problem);

/* The expansion of a system's solution. */
rbf_expansion rbf_expansion_of(const rbf_equations *equations, int64_t outputs,
                               const double *weights, const double *coefficients);

/* Stores a whole problem's solution as a global model, and notes its misfit. */
void rbf_store_global(const rbf_problem *problem, const double *weights, const double *coefficients,
                      rbf_record *contents, rbf_outcome *outcome);

/* The larger of the two, where NaN is the largest of all. */
static inline double rbf_worse(double so_far, double error) {
  error = __builtin_fabs(error);
  return error <= so_far ? so_far : error == error ? error : __builtin_inf();
}

static inline void rbf_note_misfit(rbf_outcome *outcome, double misfit) {
  outcome->largest_misfit = rbf_worse(outcome->largest_misfit, misfit);
  outcome->square_misfits += misfit * misfit;
}

#endif
