/* Reading any raster that GDAL knows, and writing GeoTIFF. */
#include "core/memory.h"
#include "io/geo/gdal_calls.h"
#include "io/missing.h"
#include "io/raster/readers.h"
#include "io/raster/spool.h"

#include <string.h>

#ifdef RBF_GDAL_LIBRARY

/* GDAL's cache is emptied after about this many nodes, so that it does not hold the whole grid. */
enum { CACHED_NODES = 1 << 22 };

static const GDALDataType types[] = {
    [RBF_STORE_DEFAULT] = GDT_Unknown, [RBF_STORE_DOUBLE] = GDT_Float64,
    [RBF_STORE_FLOAT] = GDT_Float32,   [RBF_STORE_INT32] = GDT_Int32,
    [RBF_STORE_INT16] = GDT_Int16,     [RBF_STORE_UINT16] = GDT_UInt16,
    [RBF_STORE_BYTE] = GDT_Byte};

static char *copy_unless_empty(const char *text) {
  return text && *text ? strdup(text) : NULL;
}

/* A picture without a place gets unit cells, its bottom left node at the origin. */
static rbf_status read_geometry(rbf_context *context, const rbf_gdal *gdal, GDALDatasetH dataset,
                                const char *path, rbf_geometry *at, bool flips[2]) {
  double t[6];
  int nx = gdal->GDALGetRasterXSize(dataset), ny = gdal->GDALGetRasterYSize(dataset);
  const char *meaning = gdal->GDALGetMetadataItem(dataset, "AREA_OR_POINT", NULL);
  if (gdal->GDALGetGeoTransform(dataset, t) != CE_None) {
    memcpy(t, (double[]){-0.5, 1, 0, ny - 0.5, 0, -1}, sizeof t);
    meaning = "Point";
  }
  if (t[2] != 0 || t[4] != 0)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s is rotated; make it north-up with gdalwarp", path);
  flips[0] = t[1] < 0, flips[1] = t[5] < 0;
  *at = (rbf_geometry){.nx = nx,
                       .ny = ny,
                       .x0 = t[0] + t[1] * (flips[0] ? nx - 0.5 : 0.5),
                       .y0 = t[3] + t[5] * (flips[1] ? ny - 0.5 : 0.5),
                       .dx = fabs(t[1]),
                       .dy = fabs(t[5]),
                       .cell = !meaning || strcasecmp(meaning, "Point") != 0};
  return RBF_OK;
}

static void read_storage(const rbf_gdal *gdal, GDALRasterBandH band, const char *path,
                         rbf_grid *grid) {
  GDALDataType type = gdal->GDALGetRasterDataType(band);
  double scale = gdal->GDALGetRasterScale(band, NULL),
         offset = gdal->GDALGetRasterOffset(band, NULL);
  int has_marker;
  double marker = gdal->GDALGetRasterNoDataValue(band, &has_marker);
  grid->no_data = !has_marker                                    ? NAN
                  : type == GDT_Float32 && fabs(marker) < 3.4e38 ? (float)marker
                                                                 : marker;
  grid->storage = RBF_STORE_DOUBLE;
  for (int storage = RBF_STORE_FLOAT; storage <= RBF_STORE_BYTE; storage++)
    if (types[storage] == type && scale == 1 && offset == 0)
      grid->storage = (rbf_storage)storage;
  if (rbf_has_extension(path, "png")) {
    grid->height_range[0] = offset;
    grid->height_range[1] = offset + scale * (type == GDT_Byte ? 255 : 65535);
  }
}

static rbf_status read_values(rbf_context *context, const rbf_gdal *gdal, GDALDatasetH dataset,
                              const char *path, rbf_grid *grid) {
  RBF_SCOPED_POOL(pool);
  GDALRasterBandH band = gdal->GDALGetRasterBand(dataset, 1);
  int nx = (int)grid->geometry.nx, ny = (int)grid->geometry.ny, step = CACHED_NODES / nx;
  double scale = gdal->GDALGetRasterScale(band, NULL),
         offset = gdal->GDALGetRasterOffset(band, NULL);
  bool masked = gdal->GDALGetMaskFlags(band) & GMF_PER_DATASET, packed = scale != 1 || offset != 0;
  uint8_t *mask = RBF_TAKE(&pool, masked ? CACHED_NODES : 0, uint8_t);
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int row = 0; row < ny; row += step) {
    int rows = RBF_MIN(step, ny - row);
    double *values = grid->values + (int64_t)row * nx;
    if (gdal->GDALRasterIO(band, GF_Read, 0, row, nx, rows, values, nx, rows, GDT_Float64, 0, 0) ||
        (masked && gdal->GDALRasterIO(gdal->GDALGetMaskBand(band), GF_Read, 0, row, nx, rows, mask,
                                      nx, rows, GDT_Byte, 0, 0)))
      return RBF_GDAL_FAIL(context, gdal, "read", path);
    for (int i = 0; i < nx * rows; i++)
      if (values[i] == grid->no_data || rbf_is_filler(values[i]) || (masked && !mask[i]))
        values[i] = NAN;
      else if (packed)
        values[i] = values[i] * scale + offset;
    gdal->GDALFlushCache(dataset);
    RBF_TRY(rbf_progress(context, "reading", (double)row / ny));
  }
  return RBF_OK;
}

static rbf_status read_dataset(rbf_context *context, const rbf_gdal *gdal, GDALDatasetH dataset,
                               const char *path, bool with_values, rbf_grid *grid) {
  if (gdal->GDALGetRasterCount(dataset) < 1)
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "%s holds several rasters or none; extract one with gdal_translate", path);
  bool flips[2];
  GDALRasterBandH band = gdal->GDALGetRasterBand(dataset, 1);
  RBF_TRY(read_geometry(context, gdal, dataset, path, &grid->geometry, flips));
  read_storage(gdal, band, path, grid);
  grid->crs = copy_unless_empty(gdal->GDALGetProjectionRef(dataset));
  grid->units = copy_unless_empty(gdal->GDALGetRasterUnitType(band));
  if (!with_values)
    return RBF_OK;
  RBF_TRY(rbf_reserve_values(context, path, grid));
  RBF_TRY(read_values(context, gdal, dataset, path, grid));
  rbf_flip_grid(grid, flips[0], flips[1]);
  return RBF_OK;
}

rbf_status rbf_read_with_gdal(rbf_context *context, const char *path, bool with_values,
                              rbf_grid *grid) {
  RBF_GDAL_SCOPE(context, gdal, path);
  GDALDatasetH dataset;
  RBF_TRY(rbf_gdal_open(context, gdal, path, GDAL_OF_RASTER, &dataset));
  rbf_status status = read_dataset(context, gdal, dataset, path, with_values, grid);
  gdal->GDALClose(dataset);
  return status;
}

/* Whole numbers serve only if they hold the range, and have a marker for any blanks. */
static rbf_storage storage_of(const rbf_spool *spool) {
  static const rbf_range limits[] = {[RBF_STORE_INT32] = {INT32_MIN, INT32_MAX},
                                     [RBF_STORE_INT16] = {INT16_MIN, INT16_MAX},
                                     [RBF_STORE_UINT16] = {0, UINT16_MAX},
                                     [RBF_STORE_BYTE] = {0, UINT8_MAX}};
  rbf_storage storage = spool->header->storage;
  double marker = spool->header->no_data, low = round(spool->range.low),
         high = round(spool->range.high);
  if (storage <= RBF_STORE_FLOAT)
    return storage;
  bool marked = isnan(marker) ? !spool->blank
                              : marker >= limits[storage].low && marker <= limits[storage].high &&
                                    (marker < low || marker > high);
  if (marked && low >= limits[storage].low && high <= limits[storage].high &&
      rbf_grid_planes(spool->header) == 1)
    return storage;
  return storage == RBF_STORE_INT32 ? RBF_STORE_DOUBLE : RBF_STORE_FLOAT;
}

static void describe_dataset(const rbf_gdal *gdal, GDALDatasetH dataset, const rbf_spool *spool) {
  const rbf_grid *header = spool->header;
  double transform[6];
  rbf_geo_transform(&header->geometry, transform);
  gdal->GDALSetMetadataItem(dataset, "AREA_OR_POINT", header->geometry.cell ? "Area" : "Point",
                            NULL);
  gdal->GDALSetGeoTransform(dataset, transform);
  if (header->crs)
    gdal->GDALSetProjection(dataset, header->crs);
  for (int i = 0; i < rbf_record_count(spool->notes); i++) {
    const rbf_entry *note = rbf_record_entry(spool->notes, i);
    for (int64_t line = 0; note->type == RBF_TEXT && line < note->rows; line++) {
      char name[128];
      snprintf(name, sizeof name, line ? "%s_%lld" : "%s", note->name, (long long)line + 1);
      gdal->GDALSetMetadataItem(dataset, name, ((char **)note->data)[line], NULL);
    }
  }
}

static void describe_band(const rbf_gdal *gdal, GDALRasterBandH band, const rbf_grid *header,
                          int plane) {
  int layer = plane / header->steps;
  bool stacked = header->steps > 1 && header->step_names;
  char name[256];
  snprintf(name, sizeof name, "%s%s%s", header->layer_names[layer], stacked ? " " : "",
           stacked ? header->step_names[plane % header->steps] : "");
  gdal->GDALSetDescription(band, name);
  if (header->units && layer == 0)
    gdal->GDALSetRasterUnitType(band, header->units);
}

static rbf_status write_bands(rbf_context *context, const rbf_gdal *gdal, GDALDatasetH dataset,
                              const rbf_spool *spool, bool whole_numbers) {
  RBF_SCOPED_POOL(pool);
  const rbf_grid *header = spool->header;
  int nx = (int)header->geometry.nx, ny = (int)header->geometry.ny;
  double *row = RBF_TAKE(&pool, nx, double), marker = whole_numbers ? header->no_data : NAN;
  RBF_TRY(rbf_pool_check(context, &pool));
  for (int plane = 0; plane < rbf_grid_planes(header); plane++) {
    GDALRasterBandH band = gdal->GDALGetRasterBand(dataset, plane + 1);
    describe_band(gdal, band, header, plane);
    if (!whole_numbers || !isnan(marker))
      gdal->GDALSetRasterNoDataValue(band, marker);
  }
  for (int64_t done = 0; done < (int64_t)rbf_grid_planes(header) * ny; done++) {
    int plane = (int)(done / ny), from_top = (int)(done % ny);
    RBF_TRY(rbf_spool_row(context, spool, plane, from_top, row));
    for (int column = 0; whole_numbers && column < nx; column++)
      row[column] = isnan(row[column]) ? marker : row[column];
    if (gdal->GDALRasterIO(gdal->GDALGetRasterBand(dataset, plane + 1), GF_Write, 0, from_top, nx,
                           1, row, nx, 1, GDT_Float64, 0, 0))
      return RBF_GDAL_FAIL(context, gdal, "write", spool->path);
    if ((done + 1) % (CACHED_NODES / nx) == 0)
      gdal->GDALFlushCache(dataset);
  }
  return RBF_OK;
}

rbf_status rbf_write_geotiff(rbf_context *context, const rbf_spool *spool) {
  RBF_GDAL_SCOPE(context, gdal, spool->path);
  const rbf_geometry *at = &spool->header->geometry;
  rbf_storage storage = storage_of(spool);
  char *settings[] = {"BIGTIFF=IF_SAFER", "INTERLEAVE=BAND", "BLOCKYSIZE=16", NULL};
  rbf_output output;
  RBF_TRY(rbf_output_reserve(context, spool->path, &output));
  gdal->GDALRegister_GTiff();
  GDALDatasetH dataset =
      gdal->GDALCreate(gdal->GDALGetDriverByName("GTiff"), output.partial, (int)at->nx, (int)at->ny,
                       rbf_grid_planes(spool->header), types[storage], settings);
  if (!dataset)
    return rbf_output_close(context, &output, RBF_GDAL_FAIL(context, gdal, "write", spool->path));
  describe_dataset(gdal, dataset, spool);
  gdal->CPLErrorReset();
  rbf_status status = write_bands(context, gdal, dataset, spool, storage > RBF_STORE_FLOAT);
  gdal->GDALClose(dataset);
  if (status == RBF_OK && gdal->CPLGetLastErrorType() >= CE_Failure)
    status = RBF_GDAL_FAIL(context, gdal, "write", spool->path);
  /* GDAL keeps beside the file what TIFF cannot hold. An earlier file's would override this one. */
  char made[4200], named[4200];
  snprintf(made, sizeof made, "%s.aux.xml", output.partial);
  snprintf(named, sizeof named, "%s.aux.xml", spool->path);
  if (status != RBF_OK || rename(made, named) != 0)
    remove(status == RBF_OK ? named : made);
  /* Without a coordinate system GDAL stores no word of cells, and GMT then assumes nodes. */
  if (status == RBF_OK && at->cell && !spool->header->crs && spool->options->registration.text)
    status = rbf_write_sidecar(context, spool->path, 0, ".aux.xml",
       "<PAMDataset><Metadata><MDI key=\"AREA_OR_POINT\">Area</MDI></Metadata></PAMDataset>");
  return rbf_output_close(context, &output, status);
}

#else

rbf_status rbf_read_with_gdal(rbf_context *context, const char *path, bool with_values,
                              rbf_grid *grid) {
  (void)with_values, (void)grid;
  return RBF_NO_GDAL(context, path);
}

rbf_status rbf_write_geotiff(rbf_context *context, const rbf_spool *spool) {
  return RBF_NO_GDAL(context, spool->path);
}

#endif
