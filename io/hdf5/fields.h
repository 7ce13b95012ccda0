/* Where the columns of a table lie in an HDF5 file. */
#ifndef RBF_IO_HDF5_FIELDS_H
#define RBF_IO_HDF5_FIELDS_H

#include "io/hdf5/catalog.h"
#include "io/table/scan.h"

typedef struct {
  rbf_h5_node dataset;
  const char *name;    /* NULL for a column of a matrix that names none */
  const char *aliases; /* as in rbf_column */
  bool transposed;     /* the points lie along the last axis */
  int member;          /* of a compound type, or -1 */
  int64_t element;     /* among the numbers that a point has in the dataset, or in that member */
} rbf_h5_field;

typedef struct {
  rbf_h5_field *fields;
  int count, capacity;
  int64_t rows; /* -1 until it is known */
  bool flat;    /* the coordinates are images, and each of their cells is a point */
  bool unordered;
  int dims, outputs;
} rbf_h5_fields;

/* Sets fields->rows, if it is unknown, from datasets that must agree on it. The first holds
 * coordinates. */
rbf_status rbf_h5_settle_rows(rbf_h5_source *source, const rbf_scan *scan,
                              const rbf_h5_nodes *datasets, rbf_h5_fields *fields);

/* Adds every column of a dataset, or of a group that is a table. */
rbf_status rbf_h5_add_fields(rbf_h5_source *source, const rbf_scan *scan, const rbf_h5_node *node,
                             rbf_h5_fields *fields);
rbf_status rbf_h5_append_field(rbf_h5_source *source, rbf_h5_fields *fields, rbf_h5_field field);

/* Hands over the columns in pieces, as the share of the file's work from `from` to `to`. */
rbf_status rbf_h5_read_fields(rbf_h5_source *source, const rbf_scan *scan,
                              const rbf_h5_fields *fields, double from, double to);

#endif
