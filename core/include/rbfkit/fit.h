/* Interpolation of scattered data. */
#ifndef RBFKIT_FIT_H
#define RBFKIT_FIT_H

#include <rbfkit/model.h>
#include <rbfkit/options.h>
#include <rbfkit/points.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fits every value column of `points`. Rows that hold a NaN or an infinity are left out and
 * near-repeats are merged; the model's report counts both. On failure *model is NULL. */
rbf_status rbf_fit(rbf_context *context, const rbf_points *points, const rbf_options *options,
                   rbf_model **model);

#ifdef __cplusplus
}
#endif
#endif
