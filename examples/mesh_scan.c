/* Rebuilds the kitten from its scan, and writes the mesh and a picture of it. */
#include <rbfkit.h>

#include <stdio.h>

int main(void) {
  rbf_context *context = rbf_context_create();
  if (!context)
    return 1;
  const char *scan = "data/kitten.xyz";
  rbf_record *report = rbf_record_create();
  rbf_cloud cloud = {0};
  rbf_mesh mesh = {0};

  bool done = rbf_cloud_read(context, 1, &scan, NULL, &cloud, report) == RBF_OK &&
              rbf_reconstruct(context, &cloud, NULL, &mesh, NULL, report) == RBF_OK &&
              rbf_mesh_write(context, "kitten.ply", &mesh, NULL) == RBF_OK &&
              rbf_mesh_preview(context, "kitten.png", &mesh) == RBF_OK;
  if (done)
    printf("kitten.ply: %lld triangles, genus %g, %.2g from the samples on average\n",
           (long long)mesh.triangle_count, rbf_record_number(report, "genus"),
           rbf_record_number(report, "mean_distance"));
  else
    fprintf(stderr, "%s\n", rbf_context_message(context));

  rbf_mesh_clear(&mesh);
  rbf_cloud_clear(&cloud);
  rbf_record_free(report);
  rbf_context_free(context);
  return done ? 0 : 1;
}
