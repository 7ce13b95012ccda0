/* The search for the settings with the least held-out error. */
#ifndef RBF_INTERP_CHOICE_SEARCH_H
#define RBF_INTERP_CHOICE_SEARCH_H

#include "interp/choice/choose.h"
#include "interp/choice/contest.h"
#include "interp/choice/likeliest.h"

/* With no more points than this, the likelihood is consulted before any search. */
enum { RBF_HANDFUL = 64 };

/* Fills in the open parts of the recipe. If its scales are open, `scales` [frame dims] receives the
 * factors by which the contest's coordinates should change. `proposal` is NULL unless the
 * likelihood has set those coordinates' scales. */
rbf_status rbf_search(rbf_context *context, const rbf_contest *contest, bool geographic,
                      const rbf_likeliest *proposal, rbf_recipe *recipe, double *scales,
                      rbf_choice *choice);

/* Whether the recipe leaves open all that a likeliest kernel sets. */
bool rbf_takes_likeliest(const rbf_recipe *recipe);

/* Settles such a recipe with no search. */
void rbf_adopt_likeliest(const rbf_likeliest *likeliest, rbf_recipe *recipe, rbf_choice *choice);

/* A setting that is never far from the best, for where one must be assumed. */
rbf_trial rbf_neutral_trial(const rbf_predictor *predictor);

/* To three significant digits, so that a report can state it exactly. */
double rbf_tidy(double number);

#endif
