/* Closing the small holes that trimming leaves where it cuts off a bubble or a spur. */
#include "interp/surface/extract.h"

/* A hole's radius is at most this share of its piece's diagonal; a longer border is the piece's own outline. */
static const double WIDEST = 0.15;
/* In a piece that stays open, only holes of a few samples' radii are closed. */
static const double FEW_RADII = 3;

typedef struct {
  const rbf_march *march;
  int32_t *next; /* along the border, the way that a triangle in the hole would run; or -1 */
  int32_t *pieces;
  rbf_box *boxes; /* by piece */
  bool *open;     /* by piece: it has a border that is no hole */
  bool *walked;
  rbf_list vertices, normals, triangles; /* the mesh's own arrays */
} plugging;

/* Of the neighbours that precede a border vertex in a triangle, all but one also follow it. */
static rbf_status link_border(rbf_context *context, const plugging *job, const rbf_mesh *mesh) {
  RBF_SCOPED_POOL(pool);
  int64_t *sums = RBF_ZEROS(&pool, mesh->vertex_count, int64_t);
  int64_t *squares = RBF_ZEROS(&pool, mesh->vertex_count, int64_t);
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int64_t i = 0; i < 3 * mesh->triangle_count; i += 3)
    for (int k = 0; k < 3; k++) {
      int64_t after = mesh->triangles[i + (k + 1) % 3], before = mesh->triangles[i + (k + 2) % 3];
      sums[mesh->triangles[i + k]] += before - after;
      squares[mesh->triangles[i + k]] += before * before - after * after;
    }
  for (int64_t i = 0; i < mesh->vertex_count; i++)
    job->next[i] = sums[i] ? (int32_t)((squares[i] / sums[i] + sums[i]) / 2) : -1;
  return RBF_OK;
}

typedef struct {
  int32_t first;
  int64_t length;
  rbf_xyz center, normal;
  double radius;
} border;

static border walk_border(const plugging *job, int32_t first) {
  const rbf_xyz *vertices = job->vertices.items;
  border loop = {.first = first};
  for (int32_t at = first; !job->walked[at]; at = job->next[at], loop.length++) {
    job->walked[at] = true;
    loop.center = xyz_add(loop.center, xyz_sub(vertices[at], vertices[first]));
  }
  loop.center = xyz_step(vertices[first], loop.center, 1 / (double)loop.length);
  for (int32_t at = first, i = 0; i < loop.length; at = job->next[at], i++) {
    loop.normal = xyz_add(loop.normal, xyz_facing(loop.center, vertices[at], vertices[job->next[at]]));
    loop.radius = fmax(loop.radius, xyz_length(xyz_sub(vertices[at], loop.center)));
  }
  return loop;
}

static bool is_hole(const plugging *job, const border *loop) {
  return loop->radius <= job->march->reach &&
         loop->radius <= WIDEST * rbf_box_diagonal(job->boxes[job->pieces[loop->first]]);
}

static bool is_tiny(const plugging *job, const border *loop) {
  const rbf_march *march = job->march;
  int32_t nearest;
  double square;
  rbf_tree_nearest(march->samples, loop->center.at, 0, 1, &nearest, &square);
  return loop->radius <= FEW_RADII * march->radii[march->samples->source[nearest]];
}

static rbf_status add_fan(rbf_context *context, plugging *job, const border *loop) {
  RBF_TRY(rbf_list_reserve(context, &job->vertices, 1, sizeof(rbf_xyz)));
  RBF_TRY(rbf_list_reserve(context, &job->normals, 1, sizeof(rbf_xyz)));
  RBF_TRY(rbf_list_reserve(context, &job->triangles, 3 * loop->length, sizeof(int32_t)));
  for (int32_t at = loop->first, i = 0; i < loop->length; at = job->next[at], i++) {
    RBF_LIST_NEXT(&job->triangles, int32_t) = (int32_t)job->vertices.count;
    RBF_LIST_NEXT(&job->triangles, int32_t) = at;
    RBF_LIST_NEXT(&job->triangles, int32_t) = job->next[at];
  }
  RBF_LIST_NEXT(&job->vertices, rbf_xyz) = loop->center;
  RBF_LIST_NEXT(&job->normals, rbf_xyz) = xyz_unit(loop->normal);
  return RBF_OK;
}

static rbf_status plug_loops(rbf_context *context, plugging *job, const rbf_mesh *mesh) {
  for (int64_t i = 0; i < mesh->vertex_count; i++)
    job->boxes[i] = RBF_EMPTY_BOX;
  for (int64_t i = 0; i < mesh->vertex_count; i++)
    rbf_extend_box(&job->boxes[job->pieces[i]], ((const rbf_xyz *)mesh->vertices)[i]);
  RBF_SCOPED_LIST(holes);
  for (int32_t i = 0; i < mesh->vertex_count; i++) {
    if (job->next[i] < 0 || job->walked[i])
      continue;
    border loop = walk_border(job, i);
    RBF_TRY(rbf_list_reserve(context, &holes, 1, sizeof loop));
    if (is_hole(job, &loop))
      RBF_LIST_NEXT(&holes, border) = loop;
    else
      job->open[job->pieces[i]] = true;
  }
  for (int64_t i = 0; i < holes.count; i++) {
    const border *loop = (border *)holes.items + i;
    if (!job->open[job->pieces[loop->first]] || is_tiny(job, loop))
      RBF_TRY(add_fan(context, job, loop));
  }
  return RBF_OK;
}

rbf_status rbf_plug_holes(rbf_context *context, const rbf_march *march, rbf_mesh *mesh) {
  RBF_SCOPED_POOL(pool);
  int64_t count = mesh->vertex_count;
  plugging job = {.march = march,
                  .next = RBF_TAKE(&pool, count, int32_t),
                  .boxes = RBF_TAKE(&pool, count, rbf_box),
.open = RBF_ZEROS(&pool, count, bool), .walked = RBF_ZEROS(&pool, count, bool),
.vertices = {mesh->vertices, count, count},
                  .normals = {mesh->normals, count, count},
                  .triangles = {mesh->triangles, 3 * mesh->triangle_count, 3 * mesh->triangle_count}};
  RBF_TRY(rbf_find_pieces(context, &pool, mesh, NULL, &job.pieces));
  RBF_TRY(link_border(context, &job, mesh));
  rbf_status status = plug_loops(context, &job, mesh);
  *mesh = (rbf_mesh){job.vertices.count, job.triangles.count / 3, job.vertices.items,
                     job.normals.items, NULL, job.triangles.items};
  return status;
}
