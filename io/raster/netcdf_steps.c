/* A stack's times or levels as the names of its steps, from which the writer takes them again. */
#include "core/memory.h"
#include "core/number.h"
#include "core/text.h"
#include "io/raster/netcdf_axes.h"

#include <math.h>
#include <time.h>

/* In seconds from 1970: the start of the Gregorian calendar, and the end of four-digit years. */
static const double first_gregorian = -12219292800, last_date = 253402300799;

typedef struct {
  double origin, unit; /* in seconds; the unit is 0 where the steps are not dates */
} clock_units;

/* Such as "hours since 1900-01-01 00:00:0.0". */
static clock_units parse_units(const char *units) {
  static const double seconds[] = {1, 60, 3600, 86400};
  size_t length = strcspn(units, " ");
  int unit = rbf_word_position(units, length - (length > 1 && units[length - 1] == 's'),
                               "second minute hour day", " ");
  struct tm date = {0};
  const char *rest = strptime(units + length, " since %Y-%m-%d", &date), *after;
  if (rest && *rest && (after = strptime(rest + 1, "%H:%M", &date)))
    rest = *after == ':' ? strptime(after + 1, "%S", &date) : after;
  /* Any other time zone is left to the reader. */
  if (unit < 0 || !rest || rest[strspn(rest, " .0+:ZUTC")])
    return (clock_units){0};
  return (clock_units){(double)timegm(&date), seconds[unit]};
}

static clock_units read_units(hid_t scale) {
  char *units = rbf_h5_text(scale, "units"), *calendar = rbf_h5_text(scale, "calendar");
  clock_units clock = parse_units(units ? units : "");
  bool proleptic = calendar && strcasecmp(calendar, "proleptic_gregorian") == 0;
  bool standard = !calendar || rbf_is_one_of(calendar, strlen(calendar), "standard gregorian");
  free(units);
  free(calendar);
  return proleptic || (standard && clock.origin >= first_gregorian) ? clock : (clock_units){0};
}

static char *name_step(clock_units clock, double place) {
  char text[RBF_NUMBER_LENGTH];
  double seconds = round(clock.origin + place * clock.unit);
  struct tm date;
  if (clock.unit > 0 && seconds >= first_gregorian && seconds <= last_date &&
      gmtime_r(&(time_t){(time_t)seconds}, &date))
    strftime(text, sizeof text, fmod(seconds, 86400) == 0 ? "%F" : "%FT%T", &date);
  else
    rbf_format_number(place, text);
  return strdup(text);
}

rbf_status rbf_name_steps(rbf_context *context, const char *path, const rbf_grid_axes *axes,
                          rbf_grid *grid) {
  hid_t scale = axes->scales[2];
  RBF_H5_ID type = scale < 0 ? H5I_INVALID_HID : H5Dget_type(scale);
  if (type < 0 || H5Tget_class(type) > H5T_FLOAT)
    return RBF_OK;
  RBF_SCOPED_POOL(pool);
  double *places = RBF_TAKE(&pool, grid->steps, double);
  RBF_TRY(rbf_pool_check(context, &pool));
  RBF_TRY(rbf_h5_read(context, path, scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, places));
  rbf_h5_unpack(scale, grid->steps, places);
  clock_units clock = read_units(scale);
  grid->step_names = rbf_allocate(grid->steps, sizeof(char *), true);
  for (int step = 0; step < grid->steps; step++)
    if (!grid->step_names || !(grid->step_names[step] = name_step(clock, places[step])))
      return RBF_OUT_OF_MEMORY(context);
  return RBF_OK;
}
