/* Wavefront OBJ, with colours after the coordinates as MeshLab and Blender read them. */
#include "io/mesh/writers.h"

#include <string.h>

typedef struct {
  const rbf_mesh *mesh;
  double scale;
} writing;

static char *put_vertex(const void *shared, int64_t i, char *at) {
  const writing *job = shared;
  at = rbf_put_rounded(stpcpy(at, "v"), job->mesh->vertices + 3 * i, job->scale);
  if (job->mesh->colors) {
    const uint8_t *color = job->mesh->colors + 3 * i;
    at = rbf_put_rounded(at, (double[]){color[0] / 255.0, color[1] / 255.0, color[2] / 255.0}, 1e4);
  }
  return stpcpy(at, "\n");
}

static char *put_normal(const void *shared, int64_t i, char *at) {
  const rbf_mesh *mesh = shared;
  return stpcpy(rbf_put_rounded(stpcpy(at, "vn"), mesh->normals + 3 * i, 1e6), "\n");
}

static char *put_index(char *at, uint32_t index) {
  if (index >= 10)
    at = put_index(at, index / 10);
  *at = (char)('0' + index % 10);
  return at + 1;
}

static char *put_face(const void *shared, int64_t i, char *at) {
  const rbf_mesh *mesh = shared;
  *at++ = 'f';
  for (int k = 0; k < 3; k++) {
    uint32_t index = (uint32_t)mesh->triangles[3 * i + k] + 1;
    at = put_index(stpcpy(put_index(stpcpy(at, " "), index), "//"), index);
  }
  return stpcpy(at, "\n");
}

rbf_status rbf_write_obj(rbf_context *context, FILE *file, const rbf_mesh *mesh) {
  fputs("# made by rbfkit\n", file);
  RBF_TRY(rbf_write_rows(context, file, mesh->vertex_count, put_vertex,
                         &(writing){mesh, rbf_text_scale(mesh)}));
  RBF_TRY(rbf_write_rows(context, file, mesh->vertex_count, put_normal, mesh));
  return rbf_write_rows(context, file, mesh->triangle_count, put_face, mesh);
}
