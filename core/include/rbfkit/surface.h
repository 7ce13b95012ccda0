/* Surfaces from scans, and level sets of 3-D models. These take the options of the verb "mesh".
 * A `report` is the caller's record, which gains entries, or NULL. On failure outputs are empty. */
#ifndef RBFKIT_SURFACE_H
#define RBFKIT_SURFACE_H

#include <rbfkit/mesh.h>
#include <rbfkit/model.h>
#include <rbfkit/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From a raw scan to a mesh: rbf_fit_surface, then rbf_level_set, then the samples' colours and
 * their distance from the mesh. Unless `model` is NULL it receives the implicit function. */
rbf_status rbf_reconstruct(rbf_context *context, const rbf_cloud *cloud, const rbf_options *options,
                           rbf_mesh *mesh, rbf_model **model, rbf_record *report);

/* Drops stray samples, estimates or mends the normals, and fits a function that is negative inside,
 * positive outside, and near the samples about the distance from them. */
rbf_status rbf_fit_surface(rbf_context *context, const rbf_cloud *cloud, const rbf_options *options,
                           rbf_model **model);

/* The surface on which a model of three coordinates equals the option "level". A fitted surface
 * faces outward and is trimmed to its samples; any other level set faces the lower values. */
rbf_status rbf_level_set(rbf_context *context, const rbf_model *model, const rbf_options *options,
                         rbf_mesh *mesh, rbf_record *report);

/* A model of three coordinates on a lattice over its data, or over the option "box". */
rbf_status rbf_sample_volume(rbf_context *context, const rbf_model *model,
                             const rbf_options *options, rbf_volume *volume);

#ifdef __cplusplus
}
#endif
#endif
