#include "io/geo/wkt.h"

#include <string.h>
#include <strings.h>

static const char *find_either(const char *text, const char *one, const char *other) {
  const char *found = strstr(text, one);
  return found ? found : strstr(text, other);
}

const char *rbf_wkt_units(const char *wkt, bool vertical) {
  static const char *const units[][2] = {{"metre\"", "m"},
                                         {"meter\"", "m"},
                                         {"kilomet", "km"},
                                         {"foot\"", "ft"},
                                         {"US survey foot\"", "US_survey_foot"},
                                         {"Foot_US\"", "US_survey_foot"}};
  if (!wkt)
    return NULL;
  const char *heights = find_either(wkt, "VERT_CS[", "VERTC"), *name = NULL;
  const char *at = vertical ? heights : find_either(wkt, "PROJCS[", "PROJCRS[");
  /* The last unit is the axes'. Those before it belong to the datum and the projection. */
  while (at && (at = strstr(at, "UNIT[\"")) && (vertical || !heights || at < heights))
    name = at += strlen("UNIT[\"");
  for (size_t i = 0; name && i < sizeof units / sizeof *units; i++)
    if (strncasecmp(name, units[i][0], strlen(units[i][0])) == 0)
      return units[i][1];
  return NULL;
}
