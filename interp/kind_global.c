/* A model that is one expansion. */
#include "interp/expansion.h"
#include "interp/model.h"

static rbf_status open_global(rbf_context *context, rbf_model *model) {
  rbf_expansion *expansion = model->state = RBF_TAKE(&model->pool, 1, rbf_expansion);
  RBF_TRY(rbf_pool_check(context, &model->pool));
  return rbf_expansion_load(context, &model->pool, model->contents,
                            rbf_frame_inner_dims(&model->frame), model->outputs, expansion);
}

static rbf_status evaluate_global(rbf_context *context, const void *state, int64_t count,
                                  const double *queries, double *values, double *gradients) {
  return rbf_expansion_evaluate(context, state, count, queries, values, gradients);
}

const rbf_model_kind rbf_kind_global = {open_global, evaluate_global};
