#ifndef RBF_IO_MESH_CLOUD_H
#define RBF_IO_MESH_CLOUD_H

#include <rbfkit/mesh_files.h>

/* The count of points, their bounds and the columns that a cloud would use. */
rbf_status rbf_describe_cloud(rbf_context *context, const char *path, const rbf_options *options,
                              rbf_record *description);

#endif
