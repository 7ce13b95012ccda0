/* What an HDF5 file holds, and where in it there may be points. */
#ifndef RBF_IO_HDF5_CATALOG_H
#define RBF_IO_HDF5_CATALOG_H

#include "core/memory.h"
#include "io/hdf5/h5.h"

/* A group or a dataset. */
typedef struct {
  const char *path; /* from the root, whose own path is "" */
  bool group;
  H5T_class_t type;
  int rank;
  int64_t size, first, last; /* elements in all, and along the first and last axes */
} rbf_h5_node;

typedef struct {
  rbf_h5_node *nodes;
  int count, capacity;
} rbf_h5_nodes;

/* An open file, and the memory of all that is found in it. */
typedef struct {
  rbf_context *context;
  const char *name;
  hid_t file;
  rbf_pool pool;
} rbf_h5_source;

/* Once the pool has failed, "". */
const char *rbf_h5_print(rbf_h5_source *source, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *rbf_h5_leaf(const char *path);
const char *rbf_h5_parent(rbf_h5_source *source, const char *path);

/* False if there is no group or dataset at the path. */
bool rbf_h5_find(const rbf_h5_source *source, const char *path, rbf_h5_node *node);
/* Adds what a path with wildcards matches, with numbers in names in their natural order. */
rbf_status rbf_h5_match(rbf_h5_source *source, const char *pattern, rbf_h5_nodes *found);
rbf_status rbf_h5_append(rbf_h5_source *source, rbf_h5_nodes *list, rbf_h5_node node);

bool rbf_h5_is_numeric(const rbf_h5_node *node);
bool rbf_h5_is_vector(const rbf_h5_node *node);
/* A matrix with a name such as "points" or "xyz". */
bool rbf_h5_is_coordinate_matrix(const rbf_h5_node *node);
/* Finds two vectors with names such as "lon_ph" and "lat_ph" among a group's members. */
bool rbf_h5_find_pair(const rbf_h5_nodes *members, const rbf_h5_node *pair[2]);

/* The file's only table. Where there are several or none, the message says what to type. */
rbf_status rbf_h5_find_table(rbf_h5_source *source, rbf_h5_node *table);

#endif
