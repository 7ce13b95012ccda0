/* The settings that decide which function a fit gives, in the units that users state them in. */
#ifndef RBF_INTERP_RECIPE_H
#define RBF_INTERP_RECIPE_H

#include "core/options.h"
#include "interp/kernel.h"
#include "interp/samples.h"

enum { RBF_KERNELS_DEGREE = -2 };

/* Until the choice is made, what is open is NaN, or marked so. */
typedef struct {
  rbf_kernel kernel;
  int degree; /* or RBF_KERNELS_DEGREE, for the kernel's default */
  double smoothing;
  rbf_stretch stretch;
  bool kernel_is_open, anisotropy_is_open, scales_are_open;
} rbf_recipe;

rbf_status rbf_recipe_from_options(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                                   const rbf_options *options, rbf_recipe *recipe);

bool rbf_recipe_is_open(const rbf_recipe *recipe);
int rbf_recipe_degree(const rbf_recipe *recipe);

/* The command-line options that give this recipe, as a text to free; NULL if memory ran out. */
char *rbf_recipe_options(const rbf_recipe *recipe, int dims);

/* Each setting as an entry of its option's name, and all of them as "options". */
rbf_status rbf_recipe_report(rbf_context *context, const rbf_recipe *recipe, int dims,
                             rbf_record *report);

#endif
