/* Gathering polylines, and reading them from text. */
#include <rbfkit/raster.h>

#include "core/memory.h"
#include "core/number.h"
#include "io/geo/features.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool grow(void *array, int64_t count, size_t size) {
  void *larger = reallocarray(*(void **)array, count + 1, size);
  if (larger)
    *(void **)array = larger;
  return larger != NULL;
}

rbf_status rbf_features_start(rbf_context *context, rbf_features *features,
                              const double *attributes) {
  rbf_lines *lines = &features->lines;
  if (lines->count == features->line_room) {
    features->line_room = 2 * features->line_room + 64;
    if (!grow(&lines->starts, features->line_room, sizeof *lines->starts) ||
        !grow(&features->attributes, features->line_room * features->fields, sizeof(double)))
      return RBF_OUT_OF_MEMORY(context);
  }
  for (int field = 0; attributes && field < features->fields; field++)
    features->attributes[lines->count * features->fields + field] = attributes[field];
  lines->starts[lines->count] = features->vertex_count;
  lines->starts[++lines->count] = features->vertex_count;
  return RBF_OK;
}

rbf_status rbf_features_add(rbf_context *context, rbf_features *features, const double vertex[3]) {
  rbf_lines *lines = &features->lines;
  if (features->vertex_count == features->vertex_room) {
    features->vertex_room = 2 * features->vertex_room + 256;
    if (!grow(&lines->vertices, 3 * features->vertex_room, sizeof *vertex))
      return RBF_OUT_OF_MEMORY(context);
  }
  memcpy(lines->vertices + 3 * features->vertex_count, vertex, 3 * sizeof *vertex);
  lines->starts[lines->count] = ++features->vertex_count;
  return RBF_OK;
}

void rbf_features_clear(rbf_features *features) {
  rbf_lines_clear(&features->lines);
  for (int field = 0; features->field_names && field < features->fields; field++)
    free(features->field_names[field]);
  free(features->field_names);
  free(features->attributes);
  *features = (rbf_features){0};
}

/* Where semicolons or tabs separate the numbers, a comma is a decimal one. */
static int parse_vertex(char *text, double vertex[3]) {
  bool decimal_commas = strpbrk(text, ";\t") != NULL;
  for (char *at = text; *at; at++)
    if (*at == ',' && decimal_commas)
      *at = '.';
    else if (strchr(",;\t\"\r\n", *at))
      *at = ' ';
  const char *words = text + strspn(text, " ");
  for (size_t end = strlen(text); end > 0 && text[end - 1] == ' ';)
    text[--end] = '\0';
  char *kept = text;
  for (; *words; words++)
    if (*words != ' ' || words[1] != ' ')
      *kept++ = *words;
  *kept = '\0';
  return *text ? rbf_parse_numbers(text, " ", vertex, 3) : 0;
}

typedef struct {
  const char *path;
  int64_t number;
  int columns; /* of the vertices so far */
  bool in_line;
  int usable; /* the most columns that the header allows */
} text_place;

static bool starts_as(const char *word, const char *const *starts) {
  while (*starts && strncasecmp(word, *starts, strlen(*starts)) != 0)
    starts++;
  return *starts != NULL;
}

/* Whether the words are a title or header. A header whose columns are not x, y and a height, in
 * that order, limits the columns that may follow. */
static bool take_header(char *text, text_place *place) {
  static const char *const names[][8] = {{"x", "lon", "east"},
                                         {"y", "lat", "north"},
                                         {"z", "elev", "height", "alt", "depth", "level"}};
  int words = 0, numbers = 0, in_order = 0;
  for (char *rest, *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
    numbers += rbf_parse_numbers(word, "", &(double){0}, 1) == 1;
    in_order += in_order == words && words < 3 && starts_as(word, names[words]);
    words++;
  }
  place->usable = in_order;
  return 2 * numbers < words;
}

static rbf_status take_line(rbf_context *context, char *text, text_place *place,
                            rbf_features *features) {
  if (++place->number == 1 && strncmp(text, "\xef\xbb\xbf", 3) == 0)
    text += 3;
  if (*text == '#')
    return RBF_OK;
  text[strcspn(text, "#")] = '\0';
  double vertex[3] = {0, 0, NAN};
  int count = *text == '>' ? 0 : parse_vertex(text, vertex);
  if (count < 0 && !place->columns && take_header(text, place))
    return RBF_OK;
  if (count == 0) {
    place->in_line = false;
    return RBF_OK;
  }
  if (count < 2 || count > place->usable || (place->in_line && count != place->columns))
    return RBF_FAIL(context, RBF_BAD_DATA,
                    "%s, line %lld: expected x, y and perhaps a height, in that order and under a "
                    "header that says so or none, with '>' or an empty line between polylines",
                    place->path, (long long)place->number);
  if (!place->in_line)
    RBF_TRY(rbf_features_start(context, features, NULL));
  place->in_line = true;
  place->columns = count;
  return rbf_features_add(context, features, vertex);
}

static rbf_status read_text(rbf_context *context, const char *path, rbf_features *features) {
  FILE *file = fopen(path, "re");
  if (!file)
    return RBF_SYSTEM_FAIL(context, "read", path);
  text_place place = {.path = path, .usable = 3};
  char *text = NULL;
  size_t room = 0;
  rbf_status status = RBF_OK;
  while (status == RBF_OK && getline(&text, &room, file) >= 0)
    status = take_line(context, text, &place, features);
  if (status == RBF_OK && ferror(file))
    status = RBF_SYSTEM_FAIL(context, "read", path);
  free(text);
  fclose(file);
  return status;
}

static rbf_status check_lines(rbf_context *context, const char *path, const rbf_lines *lines) {
  if (lines->count == 0)
    return RBF_FAIL(context, RBF_BAD_DATA, "%s holds no lines", path);
  for (int64_t line = 0; line < lines->count; line++)
    if (lines->starts[line + 1] - lines->starts[line] < 2)
      return RBF_FAIL(context, RBF_BAD_DATA, "%s: polyline %lld is a single point", path,
                      (long long)line + 1);
  return RBF_OK;
}

rbf_status rbf_lines_read(rbf_context *context, const char *path, rbf_lines *lines) {
  rbf_features features = {0};
  bool vector = rbf_has_extension(path, RBF_VECTOR_EXTENSIONS);
  rbf_status status = vector ? rbf_features_read(context, path, NULL, &features)
                             : read_text(context, path, &features);
  if (status == RBF_OK)
    status = check_lines(context, path, &features.lines);
  *lines = status == RBF_OK ? features.lines : (rbf_lines){0};
  if (status == RBF_OK)
    features.lines = (rbf_lines){0};
  rbf_features_clear(&features);
  return status;
}
