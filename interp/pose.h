/* From samples and a recipe to equations. */
#ifndef RBF_INTERP_POSE_H
#define RBF_INTERP_POSE_H

#include "interp/methods/methods.h"
#include "interp/recipe.h"

/* The polynomial in the directions that the samples span or, if `strict`, in all. */
rbf_status rbf_samples_polynomial(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                                  int degree, bool strict, rbf_polynomial *polynomial);

/* The equations of a recipe on all samples. A kernel without a length of its own is rescaled to the
 * data, with its smoothing, which gives the same function with less rounding error. */
rbf_status rbf_pose(rbf_context *context, rbf_pool *pool, const rbf_samples *samples,
                    const rbf_recipe *recipe, bool strict, rbf_equations *equations);

/* What `strict` refuses and the default mends. */
rbf_status rbf_refuse_degenerate(rbf_context *context, const rbf_problem *problem);

#endif
