/* Meshes, which cross as (vertices, triangles, normals, colors). */
#include "binding.h"

#define SCOPED_MESH(name) __attribute__((cleanup(rbf_mesh_clear))) rbf_mesh name = {0}

static PyObject *mesh_to_tuple(const rbf_mesh *mesh) {
  int64_t vertices[] = {mesh->vertex_count, 3}, triangles[] = {mesh->triangle_count, 3};
  return Py_BuildValue(
      "NNNN", copy_array("d", 2, vertices, mesh->vertices),
      copy_array("i4", 2, triangles, mesh->triangles), copy_array("d", 2, vertices, mesh->normals),
      mesh->colors ? copy_array("B", 2, vertices, mesh->colors) : Py_NewRef(Py_None));
}

BINDING(reconstruct) {
  SCOPED_CALL(call);
  SCOPED_MESH(mesh);
  SCOPED_REPORT(report);
  PyObject *coords, *normals, *colors, *options;
  rbf_cloud cloud;
  int64_t shape[] = {-1, 3};
  if (!PyArg_ParseTuple(arguments, "OOOO", &coords, &normals, &colors, &options) ||
      !call_begin(&call, options) || !borrow_doubles(&call, coords, 2, shape, &cloud.coords) ||
      !borrow_doubles(&call, normals, 2, shape, &cloud.normals) ||
      !borrow_array(&call, colors, "B", 2, shape, &cloud.colors))
    return NULL;
  cloud.count = shape[0];
  rbf_model *model = NULL;
  (void)CALL_RUN(&call, rbf_reconstruct(call.context, &cloud, call.options, &mesh, &model, report));
  SCOPED_OBJECT(capsule) = wrap_model(model);
  return capsule ? Py_BuildValue("NNO", mesh_to_tuple(&mesh), record_to_dict(report), capsule)
                 : NULL;
}

BINDING(level_set) {
  SCOPED_CALL(call);
  SCOPED_MESH(mesh);
  SCOPED_REPORT(report);
  const rbf_model *model;
  PyObject *options;
  if (!PyArg_ParseTuple(arguments, "O&O", unwrap_model, &model, &options) ||
      !call_begin(&call, options) ||
      !CALL_RUN(&call, rbf_level_set(call.context, model, call.options, &mesh, report)))
    return NULL;
  return Py_BuildValue("NN", mesh_to_tuple(&mesh), record_to_dict(report));
}

PyMethodDef surface_methods[] = {METHOD(reconstruct), METHOD(level_set), {0}};
