/* How a network's sums become its outputs. */
#ifndef RBF_INTERP_NETWORK_LINK_H
#define RBF_INTERP_NETWORK_LINK_H

#include "core/simd.h"

/* RBF_MEAN divides each sum by one more, the last. */
typedef enum { RBF_IDENTITY, RBF_SOFTMAX, RBF_MEAN, RBF_LINK_COUNT } rbf_link;

const char *rbf_link_name(rbf_link link);

/* Overwrites sums [count][classes] with the softmax of `sharpness` times them. */
RBF_SIMD_DECLARE(void, rbf_softmax, int64_t count, int classes, double sharpness, double *sums);

/* sums [count][outputs + 1] -> means [count][outputs], which may be the same array. */
void rbf_divide_sums(int64_t count, int outputs, const double *sums, double *means);

#endif
