/* From predictions to figures. A residual is observed minus predicted. */
#ifndef RBF_INTERP_VALIDATE_SCORE_H
#define RBF_INTERP_VALIDATE_SCORE_H

#include "core/memory.h"

#include <rbfkit/points.h>
#include <rbfkit/record.h>

/* Whether the row has all its coordinates, and a value. */
bool rbf_row_is_scorable(const rbf_points *points, int64_t row);

/* Over all columns. */
typedef struct {
  double rmse, mae, bias, max_error;
  double r2; /* the mean of the columns' own, so that their units do not matter */
  int64_t rows;
} rbf_errors;

/* predictions [rows][outputs] -> column_rmse [outputs]. Those of missing values are made NaN. */
rbf_errors rbf_measure_errors(const rbf_points *truth, double *predictions, double *column_rmse);

/* The `most` residuals that are largest for their column, as the "outlier_..." entries. */
rbf_status rbf_report_outliers(rbf_context *context, const rbf_points *truth,
                               const double *predictions, int most, rbf_record *report);

#endif
