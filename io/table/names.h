/* What the names of columns mean, and lists of them. */
#ifndef RBF_IO_TABLE_NAMES_H
#define RBF_IO_TABLE_NAMES_H

#include "core/context.h"
#include "core/text.h"

/* Each pair of coordinates is adjacent. */
typedef enum {
  RBF_NO_ROLE,
  RBF_ROLE_X,
  RBF_ROLE_Y,
  RBF_ROLE_EASTING,
  RBF_ROLE_NORTHING,
  RBF_ROLE_LONGITUDE,
  RBF_ROLE_LATITUDE,
  RBF_ROLE_Z,
  RBF_ROLE_HEIGHT,
  RBF_ROLE_ROW_NUMBER
} rbf_role;

typedef struct {
  rbf_role role;
  bool plain; /* "lat" or "lat (deg)", and not "lat_error" */
} rbf_meaning;

rbf_meaning rbf_role_of(const char *name, size_t length);

enum { RBF_LONGEST_ITEM = 1024 };

/* Copies the next item of a list with commas, without the spaces around it, and moves *list on.
 * False at the list's end, or if it is NULL. */
bool rbf_next_item(const char **list, char item[RBF_LONGEST_ITEM]);

/* One comparison of the option "where". */
typedef struct {
  char column[RBF_LONGEST_ITEM], value[RBF_LONGEST_ITEM];
  bool less, equal, greater; /* the outcomes that pass */
} rbf_test;

/* Reads the next comparison and moves *tests on, to NULL after the last. */
rbf_status rbf_next_test(rbf_context *context, const char **tests, rbf_test *test);

#endif
