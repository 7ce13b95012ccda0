#include "interp/solve.h"

#include <rbfkit/fit.h>

rbf_status rbf_fit(rbf_context *context, const rbf_points *points, const rbf_options *options,
                   rbf_model **model) {
  double start = rbf_now();
  *model = NULL;
  options = rbf_options_or_defaults(options);
  RBF_SCOPED_POOL(pool);
  rbf_recipe recipe;
  rbf_samples samples;
  RBF_TRY(rbf_recipe_from_options(context, &pool, points, options, &recipe));
  RBF_TRY(rbf_samples_prepare(context, &pool, points, &recipe.stretch, options->strict.number,
                              &samples));
  if (recipe.kernel.id == RBF_POWER && isnan(recipe.kernel.exponent))
    recipe.kernel.id = RBF_THIN_PLATE;
  if (isnan(recipe.kernel.epsilon))
    recipe.kernel.epsilon = samples.spacing > 0 ? 0.3 / samples.spacing : 1;
  if (isnan(recipe.smoothing))
    recipe.smoothing = 0;
  RBF_TRY(rbf_solve(context, points, &samples, &recipe, options, model));
  rbf_record_put_real((*model)->report, "seconds", rbf_now() - start);
  return RBF_OK;
}
