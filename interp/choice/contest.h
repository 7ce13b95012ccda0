/* Scoring trial settings on one set of held-out sites, whose surroundings are found once. */
#ifndef RBF_INTERP_CHOICE_CONTEST_H
#define RBF_INTERP_CHOICE_CONTEST_H

#include "interp/choice/holdout.h"

typedef struct {
  const rbf_predictor *predictor;
  rbf_holdout holdout;
  rbf_batch *batches;
  rbf_forecast *forecasts; /* [threads] */
  double *units;           /* [outputs]: each column's range */
  double *weights;         /* [sites] */
  double *squares;         /* [sites]: the last trial's squared errors, in those units */
  double *expected;        /* [sites]: what it took them to be */
} rbf_contest;

rbf_status rbf_contest_create(rbf_context *context, rbf_pool *pool, const rbf_predictor *predictor,
                              const rbf_holdout *holdout, rbf_contest *contest);

/* The weighted mean of the squared errors; infinite if any is not a number. */
rbf_status rbf_contest_score(rbf_context *context, const rbf_contest *contest,
                             const rbf_trial *trial, double *score);

/* The last trial's root-mean-square error, unweighted. */
double rbf_contest_error(const rbf_contest *contest);

/* The same where a grid would ask, which may be harder or easier: it is corrected by what the trial
 * expects at the nodes, over what it expected at the sites. The trial must be the last one. */
rbf_status rbf_contest_error_at_nodes(rbf_context *context, const rbf_contest *contest,
                                      const rbf_trial *trial, double *error);

/* Lightens the sites that the last trial expected to be hard. Otherwise a handful of them, by
 * chance, would decide the contest. */
void rbf_contest_level(const rbf_contest *contest);

#endif
