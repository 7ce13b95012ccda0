#include "io/geo/gdal_calls.h"

#ifdef RBF_GDAL_LIBRARY

#include "io/geo/library.h"
#include "io/output.h"

#include <pthread.h>
#include <unistd.h>

/* Written once, and constant from then on. */
static rbf_gdal calls;
static bool loaded;

static void load(void) {
  void *library = rbf_open_library(RBF_GDAL_LIBRARY);
  if (!library)
    return;
  loaded = true;
#define FIND(name) loaded &= rbf_find_function(library, #name, (void *)&calls.name);
  RBF_GDAL_CALLS(FIND)
#undef FIND
}

static void register_drivers(void) {
  calls.GDALAllRegister();
}

const rbf_gdal *rbf_gdal_enter(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  if (!loaded)
    return NULL;
  calls.CPLPushErrorHandler(calls.CPLQuietErrorHandler);
  calls.CPLErrorReset();
  return &calls;
}

void rbf_gdal_leave(const rbf_gdal *const *gdal) {
  if (*gdal)
    (*gdal)->CPLPopErrorHandler();
}

rbf_status rbf_gdal_open(rbf_context *context, const rbf_gdal *gdal, const char *path,
                         unsigned kind, GDALDatasetH *dataset) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (access(path, R_OK) != 0)
    return RBF_SYSTEM_FAIL(context, "read", path);
  pthread_once(&once, register_drivers);
  /* Otherwise an Esri ASCII grid's numbers are cut to floats. */
  gdal->CPLSetThreadLocalConfigOption("AAIGRID_DATATYPE", "Float64");
  *dataset = gdal->GDALOpenEx(path, kind | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
  gdal->CPLSetThreadLocalConfigOption("AAIGRID_DATATYPE", NULL);
  if (!*dataset)
    return RBF_GDAL_FAIL(context, gdal, kind == GDAL_OF_RASTER ? "read a raster from" : "read",
                         path);
  gdal->CPLErrorReset();
  return RBF_OK;
}

char *rbf_gdal_wkt(const rbf_gdal *gdal, OGRSpatialReferenceH system) {
  char *text = NULL;
  if (system && gdal->OSRExportToWkt(system, &text) != OGRERR_NONE) {
    gdal->VSIFree(text);
    gdal->OSRExportToWktEx(system, &text, (const char *[]){"FORMAT=WKT2", NULL});
  }
  char *copy = text && *text ? strdup(text) : NULL;
  gdal->VSIFree(text);
  return copy;
}

#endif
