/* How gradient training is paced and restrained. */
#ifndef RBF_INTERP_NETWORK_SCHEDULE_H
#define RBF_INTERP_NETWORK_SCHEDULE_H

#include "interp/network/learner.h"
#include "interp/network/training.h"

/* Sets all but the slices. `unexplained` is the held-out loss that fixed centres left. */
rbf_status rbf_plan_descent(rbf_context *context, const rbf_training *job, const rbf_network *start,
                            double unexplained, rbf_schedule *schedule);

#endif
