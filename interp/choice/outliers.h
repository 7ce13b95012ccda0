/* Finding gross errors: values that their surroundings contradict. */
#ifndef RBF_INTERP_CHOICE_OUTLIERS_H
#define RBF_INTERP_CHOICE_OUTLIERS_H

#include "interp/samples.h"

/* Makes `screened` the same points with NaN for each outlier, in the pool, and counts those. */
rbf_status rbf_screen_outliers(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                               const rbf_stretch *stretch, rbf_points *screened, int64_t *outliers);

#endif
