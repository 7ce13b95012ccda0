/* Settling what a recipe leaves open, by held-out error. */
#ifndef RBF_INTERP_CHOICE_CHOOSE_H
#define RBF_INTERP_CHOICE_CHOOSE_H

#include "interp/recipe.h"

typedef struct {
  double error; /* the held-out root mean square, as a share of the values' range; NaN if unknown */
  int64_t trials; /* how many settings were scored */
} rbf_choice;

/* The `given` samples were prepared from `points` with the recipe's stretch, and lack no values.
 * The recipe's new scales, if it gets any, live in the pool. */
rbf_status rbf_choose(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                      const rbf_samples *given, rbf_recipe *recipe, rbf_choice *choice);

/* Changes a chosen recipe whose fit failed into a better conditioned one, within what `asked` left
 * open. False when there is none. */
bool rbf_choose_safer(const rbf_recipe *asked, double spacing, rbf_recipe *recipe);

#endif
