/* One candidate's predictions of points that it has not seen. */
#ifndef RBF_INTERP_VALIDATE_PREDICT_H
#define RBF_INTERP_VALIDATE_PREDICT_H

#include "core/options.h"
#include "interp/validate/split.h"

/* The first four are in the order of the option's words. */
typedef enum {
  RBF_HOLD_AUTO,
  RBF_HOLD_ONE,
  RBF_HOLD_FOLDS,
  RBF_HOLD_BLOCKS,
  RBF_HOLD_TEST
} rbf_holdout;

typedef struct {
  const rbf_points *points;
  const rbf_points *scored; /* the test points, or those same points */
  rbf_holdout holdout;
  rbf_parts sites, folds;
  bool incomplete; /* some column lacks a point */
} rbf_validation;

/* Whether leaving one point out has a closed form for these options. */
bool rbf_has_closed_form(const rbf_validation *validation, const rbf_options *options);

/* Writes predictions [scored rows][outputs]. `fit` gets the report of the fit to all points. */
rbf_status rbf_predict_held_out(rbf_context *context, const rbf_validation *validation,
                                const rbf_options *options, double *predictions, rbf_record *fit);

#endif
