#include <rbfkit/crs.h>

#include "core/memory.h"
#include "io/geo/gdal_calls.h"

#include <rbfkit/files.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char wgs84[] =
    "GEOGCS[\"WGS 84\",DATUM[\"WGS_1984\",SPHEROID[\"WGS 84\",6378137,298.257223563]],"
    "PRIMEM[\"Greenwich\",0],UNIT[\"degree\",0.0174532925199433],AXIS[\"Latitude\",NORTH],"
    "AXIS[\"Longitude\",EAST],AUTHORITY[\"EPSG\",\"4326\"]]";

static bool is_wkt(const char *crs) {
  size_t keyword = strspn(crs, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
  return keyword > 0 && crs[keyword] == '[';
}

#ifdef RBF_GDAL_LIBRARY

static rbf_status parse(rbf_context *context, const rbf_gdal *gdal, const char *crs,
                        OGRSpatialReferenceH system) {
  /* A bare number is an EPSG code. An address in a data file must not be fetched, nor just any file
   * read. */
  char code[32];
  snprintf(code, sizeof code, "EPSG:%s", crs);
  bool bare = crs[strspn(crs, "0123456789")] == '\0';
  bool remote = !is_wkt(crs) && (strstr(crs, "://") || strstr(crs, "/vsi"));
  bool foreign = access(crs, F_OK) == 0 && !rbf_has_extension(crs, "prj qpj wkt wkt2 json txt");
  if (remote || (foreign && !bare) ||
      gdal->OSRSetFromUserInput(system, bare ? code : crs) != OGRERR_NONE)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "'%.80s' is not a known coordinate system; give a code such as EPSG:32610, a "
                    "PROJ string, WKT or a .prj file",
                    crs);
  return RBF_OK;
}

static rbf_status look_up(rbf_context *context, const char *crs, char **wkt) {
  RBF_GDAL_SCOPE(context, gdal, crs);
  OGRSpatialReferenceH system = gdal->OSRNewSpatialReference(NULL);
  rbf_status status = parse(context, gdal, crs, system);
  *wkt = status == RBF_OK ? rbf_gdal_wkt(gdal, system) : NULL;
  gdal->OSRRelease(system);
  return status;
}

static rbf_status compare(rbf_context *context, const char *const crs[2],
                          const char *const names[2]) {
  RBF_GDAL_SCOPE(context, gdal, "comparing coordinate systems");
  OGRSpatialReferenceH a = gdal->OSRNewSpatialReference(NULL),
                       b = gdal->OSRNewSpatialReference(NULL);
  rbf_status status = parse(context, gdal, crs[0], a);
  if (status == RBF_OK)
    status = parse(context, gdal, crs[1], b);
  if (status == RBF_OK && !(gdal->OSRIsCompound(a) && gdal->OSRIsCompound(b))) {
    gdal->OSRDemoteTo2D(a, NULL);
    gdal->OSRDemoteTo2D(b, NULL);
  }
  const char *rules[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                         "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS", NULL};
  if (status == RBF_OK && !gdal->OSRIsSameEx(a, b, rules))
    status = RBF_FAIL(context, RBF_BAD_DATA,
                      "%s is in the coordinate system '%s' and %s in '%s'; reproject one of them "
                      "first, with gdalwarp, ogr2ogr or PDAL",
                      names[0], gdal->OSRGetName(a), names[1], gdal->OSRGetName(b));
  gdal->OSRRelease(a);
  gdal->OSRRelease(b);
  return status;
}

#else

static rbf_status look_up(rbf_context *context, const char *crs, char **wkt) {
  *wkt = NULL;
  rbf_set_message(context, "the coordinate system %.200s", crs);
  return RBF_NO_GDAL(context, rbf_context_message(context));
}

static rbf_status compare(rbf_context *context, const char *const crs[2],
                          const char *const names[2]) {
  (void)crs, (void)names;
  return RBF_NO_GDAL(context, "comparing coordinate systems");
}

#endif

rbf_status rbf_crs_wkt(rbf_context *context, const char *crs, char **wkt) {
  if (strcasecmp(crs, "EPSG:4326") == 0)
    *wkt = strdup(wgs84);
  else if (is_wkt(crs))
    *wkt = strdup(crs);
  else
    RBF_TRY(look_up(context, crs, wkt));
  return *wkt ? RBF_OK : RBF_OUT_OF_MEMORY(context);
}

rbf_status rbf_crs_is_geographic(rbf_context *context, const char *crs, bool *geographic) {
  char *wkt;
  *geographic = false;
  if (!crs)
    return RBF_OK;
  RBF_TRY(rbf_crs_wkt(context, crs, &wkt));
  /* A projected system names the geographic one that it rests on, but not the other way round. */
  *geographic = !strstr(wkt, "PROJCS[") && !strstr(wkt, "PROJCRS[") &&
                (strstr(wkt, "GEOGCS[") || strstr(wkt, "CS[ellipsoidal"));
  free(wkt);
  return RBF_OK;
}

rbf_status rbf_crs_require_same(rbf_context *context, const char *a, const char *b,
                                const char *name_a, const char *name_b) {
  if (!a || !b || strcmp(a, b) == 0)
    return RBF_OK;
  return compare(context, (const char *[]){a, b}, (const char *[]){name_a, name_b});
}

rbf_status rbf_crs_require_alike(rbf_context *context, const char *a, bool a_geographic,
                                 const char *b, bool b_geographic, const char *name_a,
                                 const char *name_b) {
  if (a_geographic != b_geographic && (a_geographic ? b : a))
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "%s is in degrees and %s is in a projected coordinate system; reproject one "
                    "of them first, with gdalwarp or ogr2ogr",
                    a_geographic ? name_a : name_b, a_geographic ? name_b : name_a);
  return rbf_crs_require_same(context, a, b, name_a, name_b);
}
