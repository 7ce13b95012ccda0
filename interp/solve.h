/* From samples and a settled recipe to a checked model. */
#ifndef RBF_INTERP_SOLVE_H
#define RBF_INTERP_SOLVE_H

#include "interp/model.h"
#include "interp/recipe.h"
#include "interp/system.h"

/* The polynomial in the directions that the samples span or, if `strict`, in all. */
rbf_status rbf_samples_polynomial(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                                  int degree, bool strict, rbf_polynomial *polynomial);

/* The equations of a recipe on all samples. A kernel without a length of its own is rescaled to the
 * data, with its smoothing, which gives the same function with less rounding error. */
rbf_status rbf_pose(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                    const rbf_recipe *recipe, bool strict, rbf_equations *equations);

/* `points` only lends its names. Values that the samples lack are filled in from the fit. The
 * report is left for the caller to finish. */
rbf_status rbf_solve(rbf_context *context, const rbf_points *points, rbf_samples *samples,
                     const rbf_recipe *recipe, const rbf_options *options, rbf_model **model);

#endif
