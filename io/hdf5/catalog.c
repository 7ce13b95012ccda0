#include "io/hdf5/catalog.h"

#include "io/describe.h"
#include "io/table/names.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SUGGESTED = 6, MOST_LISTED = 400 };

typedef struct {
  rbf_h5_source *source;
  rbf_h5_nodes all;
  rbf_h5_nodes likely, possible; /* tables with named columns; any other matrices and vectors */
} catalog;

static herr_t add_link(hid_t group, const char *name, const H5L_info_t *link, void *user) {
  (void)group;
  catalog *found = user;
  rbf_h5_node node;
  /* MATLAB's references and PyTables' indices are not data. */
  if (link->type != H5L_TYPE_HARD || name[0] == '#' || strstr(name, "_i_table") ||
      !rbf_h5_find(found->source, rbf_h5_print(found->source, "/%s", name), &node))
    return 0;
  return rbf_h5_append(found->source, &found->all, node) != RBF_OK;
}

/* A group's descendants follow it in the list. */
static rbf_status list_members(catalog *found, int group, bool deep, rbf_h5_nodes *members) {
  const char *path = found->all.nodes[group].path;
  size_t length = strlen(path);
  for (int i = group + 1; i < found->all.count; i++) {
    rbf_h5_node node = found->all.nodes[i];
    if (strncmp(node.path, path, length) != 0 || node.path[length] != '/')
      break;
    if (!node.group && (deep || !strchr(node.path + length + 1, '/')))
      RBF_TRY(rbf_h5_append(found->source, members, node));
  }
  return RBF_OK;
}

static rbf_status weigh_group(catalog *found, int group) {
  rbf_h5_nodes members = {0};
  RBF_TRY(list_members(found, group, false, &members));
  const rbf_h5_node *pair[2];
  bool likely = rbf_h5_find_pair(&members, pair);
  int vectors = 0;
  for (int i = 0; i < members.count; i++) {
    const rbf_h5_node *node = &members.nodes[i];
    likely |=
        rbf_h5_is_coordinate_matrix(node) || strcmp(rbf_h5_leaf(node->path), "block0_values") == 0;
    vectors += rbf_h5_is_numeric(node) && rbf_h5_is_vector(node) && node->size > 1;
    if (node->type == H5T_COMPOUND && node->rank == 1)
      RBF_TRY(rbf_h5_append(found->source, &found->likely, *node));
    else if (rbf_h5_is_numeric(node) && node->rank == 2 && !rbf_h5_is_vector(node))
      RBF_TRY(rbf_h5_append(found->source, &found->possible, *node));
  }
  if (likely || vectors > 1 || (vectors == 1 && members.count == 1))
    RBF_TRY(rbf_h5_append(found->source, likely ? &found->likely : &found->possible,
                          found->all.nodes[group]));
  return RBF_OK;
}

static rbf_status build(catalog *found) {
  rbf_h5_source *source = found->source;
  RBF_TRY(rbf_h5_append(source, &found->all, (rbf_h5_node){.path = "", .group = true}));
  RBF_TRY(rbf_h5_check_links(source->context, source->name, source->file, true));
  if (H5Lvisit(source->file, H5_INDEX_NAME, H5_ITER_INC, add_link, found) < 0)
    return RBF_H5_FAIL(source->context, source->name, "list", "its contents");
  for (int i = 0; i < found->all.count; i++)
    if (found->all.nodes[i].group)
      RBF_TRY(weigh_group(found, i));
  return rbf_pool_check(source->context, &source->pool);
}

static const char *below_top(const char *path) {
  return strchrnul(path + (*path != '\0'), '/');
}

/* Beams are top groups that differ only in the end of their names. Gives the length of the start
 * that this table's path shares with its twins, or 0 if it has none, or -1 if one came earlier. */
static int shared_start(const rbf_h5_nodes *tables, int index) {
  const char *path = tables->nodes[index].path;
  int length = (int)strcspn(path, "0123456789");
  bool twinned = false;
  for (int i = 0; length > 1 && path + length < below_top(path) && i < tables->count; i++) {
    const char *other = tables->nodes[i].path;
    if (i == index || strncmp(other, path, length) != 0 ||
        strcmp(below_top(other), below_top(path)) != 0)
      continue;
    if (i < index)
      return -1;
    twinned = true;
  }
  return twinned ? length : 0;
}

/* How much a dataset's name sounds like the height that goes with the coordinate `x`. */
static int height_merit(const char *name, const char *x) {
  rbf_role role = rbf_role_of(name, strlen(name)).role;
  if (role >= RBF_ROLE_X && role <= RBF_ROLE_LATITUDE)
    return 0;
  if (role == RBF_ROLE_Z || role == RBF_ROLE_HEIGHT || strcmp(name, "h_te_best_fit") == 0)
    return 4;
  bool height = strncmp(name, "h_", 2) == 0 || strncmp(name, "elev", 4) == 0;
  return 1 + height + (height && strcmp(strchrnul(name, '_'), strchrnul(x, '_')) == 0);
}

static rbf_status suggest(catalog *found, const rbf_h5_node *table, int shared,
                          const char **options) {
  rbf_h5_source *source = found->source;
  rbf_h5_nodes members = {0}, below = {0};
  for (int i = 0; table->group && i < found->all.count; i++)
    if (found->all.nodes[i].path == table->path) {
      RBF_TRY(list_members(found, i, false, &members));
      RBF_TRY(list_members(found, i, true, &below));
    }
  const char *path =
      shared ? rbf_h5_print(source, "%.*s*%s", shared, table->path, below_top(table->path))
             : table->path;
  *options = rbf_h5_print(source, "--dataset '%s'", *path ? path : "/");
  const rbf_h5_node *pair[2];
  if (!rbf_h5_find_pair(&members, pair))
    return RBF_OK;
  const char *x = rbf_h5_leaf(pair[0]->path), *value = NULL;
  for (int i = 0, best = 0; i < below.count; i++) {
    const rbf_h5_node *node = &below.nodes[i];
    int merit = rbf_h5_is_numeric(node) && node->size == pair[0]->size
                    ? height_merit(rbf_h5_leaf(node->path), x)
                    : 0;
    value = merit > best ? node->path + strlen(table->path) : value;
    best = RBF_MAX(best, merit);
  }
  *options =
      rbf_h5_print(source, "--coords '%s/%s,%s/%s'", path, x, path, rbf_h5_leaf(pair[1]->path));
  if (value)
    *options = rbf_h5_print(source, "%s --values '%s%s'", *options, path, value);
  return RBF_OK;
}

static rbf_status suggest_all(catalog *found, const char *options[MOST_SUGGESTED], int *count) {
  const rbf_h5_nodes *tables = found->likely.count ? &found->likely : &found->possible;
  *count = 0;
  for (int i = 0; i < tables->count && *count < MOST_SUGGESTED; i++) {
    int shared = shared_start(tables, i);
    if (shared >= 0)
      RBF_TRY(suggest(found, &tables->nodes[i], shared, &options[(*count)++]));
  }
  return rbf_pool_check(found->source->context, &found->source->pool);
}

rbf_status rbf_h5_find_table(rbf_h5_source *source, rbf_h5_node *table) {
  if (rbf_h5_find(source, "/points", table) && rbf_h5_is_coordinate_matrix(table))
    return rbf_h5_find(source, "", table) ? RBF_OK
                                          : RBF_H5_FAIL(source->context, source->name, "open", "/");
  if (H5Aexists(source->file, "rbfkit_model_version") > 0)
    return RBF_FAIL(source->context, RBF_BAD_DATA, "%s is a model, where points are needed",
                    source->name);
  catalog found = {.source = source};
  RBF_TRY(build(&found));
  const rbf_h5_nodes *tables = found.likely.count ? &found.likely : &found.possible;
  if (tables->count == 1) {
    *table = tables->nodes[0];
    return RBF_OK;
  }
  const char *options[MOST_SUGGESTED], *lines = "";
  int count;
  RBF_TRY(suggest_all(&found, options, &count));
  for (int i = 0; i < count; i++)
    lines = rbf_h5_print(source, "%s\n  %s", lines, options[i]);
  if (count == 0)
    return RBF_FAIL(source->context, RBF_BAD_DATA,
                    "%s has no /points and no table; name datasets with --coords and --values "
                    "(`rbfkit info` lists them)",
                    source->name);
  return RBF_FAIL(source->context, RBF_BAD_DATA,
                  "%s has several places that may hold points; choose with --coords and --values, "
                  "or --dataset (`rbfkit info` lists all):%s",
                  source->name, lines);
}

static const char *type_text(rbf_h5_source *source, hid_t type) {
  H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_FLOAT || kind == H5T_INTEGER)
    return rbf_h5_print(source, "%s%d",
                        kind == H5T_FLOAT                   ? "float"
                        : H5Tget_sign(type) == H5T_SGN_NONE ? "uint"
                                                            : "int",
                        8 * (int)H5Tget_size(type));
  if (kind != H5T_COMPOUND)
    return kind == H5T_STRING ? "text" : kind == H5T_ENUM ? "enum" : "other";
  const char *text = "table of";
  for (int i = 0; i < RBF_MIN(H5Tget_nmembers(type), MOST_LISTED); i++) {
    char *name = H5Tget_member_name(type, i);
    text = rbf_h5_print(source, "%s%s%s", text, i ? "," : " ", name ? name : "");
    H5free_memory(name);
  }
  return text;
}

static void describe_dataset(rbf_h5_source *source, const char *path, rbf_record *description) {
  RBF_H5_ID dataset = H5Dopen2(source->file, path, H5P_DEFAULT);
  RBF_H5_ID space = H5Dget_space(dataset);
  RBF_H5_ID type = H5Dget_type(dataset);
  hsize_t shape[H5S_MAX_RANK];
  const char *size = "scalar";
  for (int i = 0, rank = H5Sget_simple_extent_dims(space, shape, NULL); i < rank; i++)
    size = rbf_h5_print(source, "%s%s%llu", i ? size : "", i ? " x " : "",
                        (unsigned long long)shape[i]);
  char *units = rbf_h5_text(dataset, "units");
  rbf_record_append(description, "datasets", "%s  (%s, %s%s%s)", path, size,
                    type_text(source, type), units ? ", " : "", units ? units : "");
  free(units);
}

static rbf_status describe(rbf_h5_source *source, rbf_record *description) {
  catalog found = {.source = source};
  RBF_TRY(build(&found));
  rbf_record_put_text(description, "format", "HDF5");
  for (int i = 0; i < found.all.count; i++)
    if (!found.all.nodes[i].group)
      describe_dataset(source, found.all.nodes[i].path, description);
  const char *options[MOST_SUGGESTED];
  int count;
  RBF_TRY(suggest_all(&found, options, &count));
  for (int i = 0; i < count; i++)
    if (count > 1 || strcmp(options[i], "--dataset '/'") != 0)
      rbf_record_append(description, "read_with", "%s", options[i]);
  return RBF_OK;
}

rbf_status rbf_describe_hdf5(rbf_context *context, const char *path, rbf_record *description) {
  RBF_H5_QUIET;
  RBF_H5_ID file = H5I_INVALID_HID;
  RBF_TRY(rbf_h5_open(context, path, &file));
  rbf_h5_source source = {context, path, file, {0}};
  rbf_status status = describe(&source, description);
  rbf_pool_release(&source.pool);
  return status;
}
