/* LAPACKE lies behind a module that is loaded when first needed. OpenBLAS takes longer to load than
 * a small fit does, and reserves 128 MB of address space a core, waiting for ever if it cannot. */
#ifndef RBF_SOLVERS_LAPACK_CALLS_H
#define RBF_SOLVERS_LAPACK_CALLS_H

#include "core/context.h"

#include <lapacke.h>

#define RBF_LAPACK_CALLS(X)                                                                        \
  X(dgelsd) X(dgeqp3) X(dgeqrf) X(dormqr) X(dsyev) X(dsytrf_work) X(dsytrs_work) X(dtrtri_work)

typedef struct rbf_lapack_calls {
#define RBF_LAPACK_MEMBER(name) __typeof__(LAPACKE_##name) *(name);
  RBF_LAPACK_CALLS(RBF_LAPACK_MEMBER)
#undef RBF_LAPACK_MEMBER
} rbf_lapack_calls;

/* Call it before each use: it also makes sure of room for OpenBLAS's working space. */
rbf_status rbf_lapack_load(rbf_context *context, const rbf_lapack_calls **calls);

#endif
