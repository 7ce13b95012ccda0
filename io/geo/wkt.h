/* What can be told from a coordinate system's WKT without GDAL. */
#ifndef RBF_IO_GEO_WKT_H
#define RBF_IO_GEO_WKT_H

#include <stdbool.h>

/* The unit of a projected system's x and y, or of its heights, as CF spells it: "m", "km", "ft" or
 * "US_survey_foot". NULL for any other, and where `wkt` is NULL or states none. */
const char *rbf_wkt_units(const char *wkt, bool vertical);

#endif
