/* Listing a group safely. HDF5 1.10 frees uninitialised memory when a listing in any order but its
 * own meets damage, so one in its own order goes first. */
#include "io/hdf5/h5.h"

static herr_t pass_over(hid_t group, const char *name, const H5L_info_t *link, void *user) {
  (void)group, (void)name, (void)link, (void)user;
  return 0;
}

rbf_status rbf_h5_check_links(rbf_context *context, const char *path, hid_t group, bool deep) {
  herr_t listed = deep ? H5Lvisit(group, H5_INDEX_NAME, H5_ITER_NATIVE, pass_over, NULL)
                       : H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_over, NULL);
  return listed < 0 ? RBF_H5_FAIL(context, path, "list", "its contents") : RBF_OK;
}
