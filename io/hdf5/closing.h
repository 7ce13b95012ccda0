/* HDF5 keeps a file that it failed to close, and crashes on it when the program exits. So it is
 * never told of a write that fails while a file closes. */
#ifndef RBF_IO_HDF5_CLOSING_H
#define RBF_IO_HDF5_CLOSING_H

#include <hdf5.h>
#include <stdbool.h>

/* Call it on the access list of a file that is about to be created. */
void rbf_h5_prepare_closing(hid_t access);

/* False, with errno set, if the file is not whole. */
bool rbf_h5_close_written(hid_t file);

#endif
