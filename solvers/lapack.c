#include "solvers/lapack.h"

#include "solvers/lapack_calls.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* Singular values below this share of the largest are rounding error. */
static const double rank_cutoff = 1e-12;

enum { LAPACK_BLOCK = 64, THREADED_ORDER = 400 };

/* OpenBLAS follows the calling thread's OpenMP setting. Returns the setting to restore. */
static int limit_threads(const rbf_context *context, int64_t order) {
  int previous = omp_get_max_threads();
  omp_set_num_threads(order < THREADED_ORDER ? 1 : context->threads);
  return previous;
}

rbf_status rbf_indefinite_create(rbf_context *context, rbf_pool *pool, int64_t order,
                                 rbf_indefinite *system) {
  RBF_TRY(rbf_require_memory(context, 8.0 * (double)order * (double)order,
                             "a dense fit with an indefinite matrix"));
  *system = (rbf_indefinite){order, RBF_TAKE(pool, order * order, double),
                             RBF_TAKE(pool, order, int32_t), NULL};
  return rbf_pool_check(context, pool);
}

rbf_status rbf_indefinite_factor(rbf_context *context, rbf_indefinite *system) {
  lapack_int order = (lapack_int)system->order, room = order * LAPACK_BLOCK;
  if (order == 0)
    return RBF_OK;
  RBF_SCOPED_POOL(pool);
  double *work = RBF_TAKE(&pool, room, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_lapack_load(context, &system->lapack));
  int threads = limit_threads(context, order);
  lapack_int info = system->lapack->dsytrf_work(LAPACK_COL_MAJOR, 'L', order, system->matrix, order,
                                                system->pivots, work, room);
  omp_set_num_threads(threads);
  return info == 0 ? RBF_OK : RBF_FAIL(context, RBF_SINGULAR, "the matrix is singular");
}

void rbf_indefinite_solve(const rbf_context *context, const rbf_indefinite *system, int64_t columns,
                          double *x, int64_t stride) {
  lapack_int order = (lapack_int)system->order;
  if (order == 0)
    return;
  int threads = limit_threads(context, order);
  system->lapack->dsytrs_work(LAPACK_COL_MAJOR, 'L', order, (lapack_int)columns, system->matrix,
                              order, system->pivots, x, (lapack_int)stride);
  omp_set_num_threads(threads);
}

static rbf_status check(rbf_context *context, lapack_int info) {
  if (info == LAPACK_WORK_MEMORY_ERROR)
    return RBF_OUT_OF_MEMORY(context);
  return info == 0 ? RBF_OK : RBF_FAIL(context, RBF_INACCURATE, "LAPACK did not converge");
}

rbf_status rbf_symmetric_eigen(rbf_context *context, int order, double *matrix, double *values) {
  const rbf_lapack_calls *lapack;
  RBF_TRY(rbf_lapack_load(context, &lapack));
  int threads = limit_threads(context, order);
  lapack_int info = lapack->dsyev(LAPACK_COL_MAJOR, 'V', 'L', order, matrix, order, values);
  omp_set_num_threads(threads);
  return check(context, info);
}

rbf_status rbf_select_columns(rbf_context *context, int rows, int columns, double *matrix, int most,
                              int *rank, int32_t *order, double *sizes, double *upper) {
  const rbf_lapack_calls *lapack;
  RBF_TRY(rbf_lapack_load(context, &lapack));
  memset(order, 0, columns * sizeof *order);
  int threads = limit_threads(context, columns);
  lapack_int info = lapack->dgeqp3(LAPACK_COL_MAJOR, rows, columns, matrix, rows, order, sizes);
  *rank = 0;
  for (int64_t row = 0; info == 0 && row < RBF_MIN(most, RBF_MIN(rows, columns)); row++) {
    double pivot = matrix[row * rows + row];
    sizes[row] = fabs(pivot);
    if (!(sizes[row] > 1e-18 * sizes[0]))
      break;
    for (int64_t column = 0; column < columns; column++)
      upper[row * columns + column] = column < row ? 0 : (matrix[column * rows + row] /= pivot);
    ++*rank;
  }
  if (info == 0)
    info = lapack->dtrtri_work(LAPACK_COL_MAJOR, 'U', 'U', *rank, matrix, rows);
  omp_set_num_threads(threads);
  for (int column = 0; column < columns; column++)
    order[column]--;
  return check(context, info);
}

/* Folds the rows beneath the triangle [R Q'B] into it. */
static lapack_int fold_rows(const rbf_lapack_calls *lapack, lapack_int rows, lapack_int unknowns,
                            lapack_int sides, double *stack, lapack_int stride,
                            double *reflectors) {
  lapack_int info = lapack->dgeqrf(LAPACK_COL_MAJOR, rows, unknowns, stack, stride, reflectors);
  if (info == 0)
    info = lapack->dormqr(LAPACK_COL_MAJOR, 'L', 'T', rows, sides, unknowns, stack, stride,
                          reflectors, stack + (int64_t)unknowns * stride, stride);
  for (int64_t column = 0; column < unknowns; column++)
    memset(stack + column * stride + column + 1, 0, (unknowns - column - 1) * sizeof *stack);
  return info;
}

rbf_status rbf_least_squares(rbf_context *context, int64_t rows, int64_t unknowns, int64_t sides,
                             rbf_row_source source, const void *data, double *solution) {
  int64_t block = RBF_MIN(rows, RBF_MAX(1024, 2 * unknowns)), stride = unknowns + block;
  RBF_SCOPED_POOL(pool);
  double *stack = RBF_ZEROS(&pool, stride * (unknowns + sides), double);
  double *scratch = RBF_TAKE(&pool, unknowns, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  const rbf_lapack_calls *lapack;
  RBF_TRY(rbf_lapack_load(context, &lapack));
  lapack_int n = (lapack_int)unknowns, rank;
  for (int64_t first = 0; first < rows; first += block) {
    int64_t count = RBF_MIN(block, rows - first);
    RBF_TRY(rbf_progress(context, "least squares", (double)first / (double)rows));
    source(context, data, first, count, stack + unknowns, stride);
    int threads = limit_threads(context, unknowns);
    lapack_int info = fold_rows(lapack, n + (lapack_int)count, n, (lapack_int)sides, stack,
                                (lapack_int)stride, scratch);
    if (info == 0 && first + count == rows)
      info = lapack->dgelsd(LAPACK_COL_MAJOR, n, n, (lapack_int)sides, stack, (lapack_int)stride,
                            stack + unknowns * stride, (lapack_int)stride, scratch, rank_cutoff,
                            &rank);
    omp_set_num_threads(threads);
    RBF_TRY(check(context, info));
  }
  for (int64_t side = 0; side < sides; side++)
    memcpy(solution + side * unknowns, stack + (unknowns + side) * stride,
           unknowns * sizeof *stack);
  return RBF_OK;
}
