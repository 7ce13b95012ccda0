/* Reading and writing scattered points. docs/files.md has the rules that choose the columns. */
#ifndef RBFKIT_POINT_FILES_H
#define RBFKIT_POINT_FILES_H

#include <rbfkit/model.h>
#include <rbfkit/options.h>
#include <rbfkit/points.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  RBF_ANY_DIMS, /* unnamed columns: the last is the value, the others are coordinates */
  RBF_PLANAR    /* two coordinates; unnamed columns: x, y and the value come first */
} rbf_point_shape;

/* Reads and joins the files. Missing cells become NaN, and their rows stay. `report`, which may be
 * NULL, gets "coords" and "values" (the columns used), "coord_units" and "value_units" where the
 * files state any, and notices. Free the points with rbf_points_clear. */
rbf_status rbf_points_read(rbf_context *context, int path_count, const char *const *paths,
                           const rbf_options *options, rbf_point_shape shape, rbf_points *points,
                           rbf_record *report);

/* Whether the names include a longitude and a latitude, and at which positions. */
bool rbf_find_longitude_latitude(int count, const char *const *names, int at[2]);

/* `queries` lasts until the call returns. A failure ends the scan. */
typedef rbf_status (*rbf_query_fn)(rbf_context *context, void *user, const rbf_points *queries);

/* Hands over a file's points in order, in pieces of bounded size, with the coordinates that the
 * model needs: the columns that "coords" names, else those with the model's names, else the first.
 */
rbf_status rbf_queries_scan(rbf_context *context, const char *path, const rbf_options *options,
                            const rbf_model *model, rbf_query_fn receive, void *user,
                            rbf_record *report);

/* What a file of points is to hold. */
typedef struct {
  int dims, outputs;
  const char *const *coord_names; /* [dims] or NULL */
  const char *const *value_names; /* [outputs] or NULL */
  const char *const *classes; /* [outputs] or NULL: the values are these labels' probabilities */
  const char *label_name;     /* or NULL */
  bool gradients, uncertainty;
  const char *crs;         /* or NULL */
  const rbf_record *notes; /* or NULL: units and provenance, which HDF5 files keep */
} rbf_point_layout;

typedef struct rbf_point_writer rbf_point_writer;

/* The extension picks the format; "-" is standard output. `layout` must outlast the writer. */
rbf_status rbf_point_writer_open(rbf_context *context, const char *path,
                                 const rbf_point_layout *layout, rbf_point_writer **writer);
/* coords [count][dims], values and uncertainty [count][outputs], gradients [count][outputs][dims].
 * The last two are read only where the layout has them. */
rbf_status rbf_point_writer_add(rbf_context *context, rbf_point_writer *writer, int64_t count,
                                const double *coords, const double *values, const double *gradients,
                                const double *uncertainty);
/* Frees the writer, which may be NULL. The file takes its name only if `status`, that of the work
 * so far, is RBF_OK. Returns the first failure. */
rbf_status rbf_point_writer_close(rbf_context *context, rbf_point_writer *writer,
                                  rbf_status status);

/* The three steps in one. */
rbf_status rbf_points_write(rbf_context *context, const char *path, const rbf_points *points);

#ifdef __cplusplus
}
#endif
#endif
