/* Well-formed HDF5 files from lines of text, so that mutations reach our readers and are not spent
 * on the library's own parser:
 *
 *   d PATH TYPE SHAPE VALUE...       a dataset; its values repeat to fill it
 *   a PATH NAME TYPE SHAPE VALUE...  an attribute
 *   s PATH DIMENSION SCALE           attaches a dimension scale
 *   l PATH TARGET                    a soft link
 *   h PATH TARGET                    a hard link
 *
 * A TYPE is a name in script.c, or members such as "x:f8,name:s8". A SHAPE is "3x4", "-" for a
 * scalar or "null". In a word, ~ stands for a space. A line that makes no sense is passed over. */
#ifndef RBF_TESTS_FUZZ_SCRIPT_H
#define RBF_TESTS_FUZZ_SCRIPT_H

#include "tests/fuzz/fuzz.h"

/* Runs the rest of the input, and returns the path of the file. */
const char *fuzz_write_hdf5(fuzz_case *input);

#endif
