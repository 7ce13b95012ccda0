/* Where a dataset's numbers really lie. HDF5 follows links and mappings to any file, and fills in
 * silently for a mapped file that is gone. */
#include "io/hdf5/h5.h"
#include "io/reach.h"

#include <string.h>

enum { DEEPEST_MAPPING = 4 };

static rbf_status check_storage(rbf_context *context, const char *path, hid_t dataset, int depth);

/* A mapping's names are patterns, in which %% stands for %. False for any other pattern. */
static bool unescape(char *name) {
  char *kept = name;
  for (; *name; *kept++ = *name++)
    if (*name == '%' && *++name != '%')
      return false;
  *kept = '\0';
  return true;
}

/* The places that HDF5 tries, in its order. */
static bool find_source(const char *holder, const char *name, char source[PATH_MAX]) {
  if (strcmp(name, ".") == 0)
    return rbf_path_from("", holder, source);
  const char *bare = *name == '/' ? strrchr(name, '/') + 1 : name;
  return (rbf_path_from(holder, name, source) && rbf_is_hdf5(source)) ||
         (rbf_path_from(holder, bare, source) && rbf_is_hdf5(source)) ||
         (rbf_path_from("", bare, source) && rbf_is_hdf5(source));
}

static rbf_status check_mapping(rbf_context *context, const char *path, const char *holder,
                                hid_t creation, size_t index, int depth) {
  char name[PATH_MAX] = "", inner[PATH_MAX] = "", source[PATH_MAX];
  H5Pget_virtual_filename(creation, index, name, sizeof name - 1);
  H5Pget_virtual_dsetname(creation, index, inner, sizeof inner - 1);
  if (!unescape(name) || !unescape(inner))
    return rbf_trusts_files() ? RBF_OK
                              : RBF_FAIL(context, RBF_BAD_FILE,
                                         "%s names other files by a pattern" RBF_TRUST_HINT, path);
  if (!find_source(holder, name, source))
    return RBF_FAIL(context, RBF_BAD_FILE,
                    "%s keeps part of its data in %s, which is missing; the two must move together",
                    path, name);
  RBF_H5_ID file = H5I_INVALID_HID;
  RBF_TRY(rbf_h5_open(context, source, &file));
  RBF_H5_ID dataset = H5Dopen2(file, inner, H5P_DEFAULT);
  if (dataset < 0 || depth == DEEPEST_MAPPING)
    return RBF_H5_FAIL(context, source, "read", inner);
  return check_storage(context, path, dataset, depth + 1);
}

/* A join's tiles may lie anywhere. */
static bool is_tile(hid_t dataset) {
  return H5Aexists_by_name(dataset, "/", "rbfkit_whole", H5P_DEFAULT) > 0;
}

static rbf_status check_storage(rbf_context *context, const char *path, hid_t dataset, int depth) {
  char holder[PATH_MAX] = "";
  H5Fget_name(dataset, holder, sizeof holder);
  path = path ? path : holder;
  if (strcmp(holder, path) != 0 && !rbf_trusts_files() && !rbf_lies_beside(path, holder) &&
      !is_tile(dataset))
    return RBF_FAIL(context, RBF_BAD_FILE,
                    "%s takes data from %s, which is outside its folder" RBF_TRUST_HINT, path,
                    holder);
  RBF_H5_ID creation = H5Dget_create_plist(dataset);
  if (creation < 0)
    return RBF_H5_FAIL(context, path, "read", "a dataset");
  if (H5Pget_external_count(creation) > 0 && !rbf_trusts_files())
    return RBF_FAIL(context, RBF_BAD_FILE,
                    "%s takes raw bytes from another file, as external storage" RBF_TRUST_HINT,
                    path);
  size_t mappings = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL)
    H5Pget_virtual_count(creation, &mappings);
  for (size_t i = 0; i < mappings; i++)
    RBF_TRY(check_mapping(context, path, holder, creation, i, depth));
  return RBF_OK;
}

rbf_status rbf_h5_check_origin(rbf_context *context, const char *path, hid_t dataset) {
  return check_storage(context, path, dataset, 0);
}
