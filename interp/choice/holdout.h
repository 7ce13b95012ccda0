/* Which points to hold out, and how much around each. A grid's nodes lie in the gaps between the
 * data, so a held-out point must be about as far from what is left as those nodes are. */
#ifndef RBF_INTERP_CHOICE_HOLDOUT_H
#define RBF_INTERP_CHOICE_HOLDOUT_H

#include "interp/choice/sites.h"
#include "interp/frame.h"

typedef struct {
  int64_t count;
  double *sites;    /* [count][dims] */
  rbf_cut *cuts;    /* [count] */
  double *values;   /* [count][outputs] */
  double *variance; /* [count]: each one's multiple of the smoothing */
  double
      *nodes; /* [node_count][dims]: where a grid would ask; none if that is just like the sites */
  int64_t node_count;
  bool wide_gaps; /* much of the area lies far from the data, as between contours or tracks */
  double
      interval; /* between contours, else 0; the even sites are then without their whole contour */
  bool tracks;  /* most sites are without a stretch of their own track only */
} rbf_holdout;

/* At most `wanted` of the predictor's points. `bounds` [2][frame->dims] is in users' coordinates. A
 * radius is `widening` times as far as a node lies beyond the usual spacing. */
rbf_status rbf_hold_out(rbf_context *context, rbf_pool *pool, const rbf_predictor *predictor,
                        const rbf_frame *frame, const double *bounds, int64_t wanted,
                        double widening, rbf_holdout *holdout);

/* The caller checks the pool. */
rbf_holdout rbf_holdout_create(rbf_pool *pool, const rbf_predictor *predictor, int64_t count);

/* Makes a point of the predictor the holdout's site `index`. */
void rbf_holdout_take(const rbf_predictor *predictor, const rbf_holdout *holdout, int64_t index,
                      int64_t position, double radius);

#endif
