#include "io/table/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char *const role_words[] = {
    [RBF_ROLE_X] = "x xcoord",
    [RBF_ROLE_Y] = "y ycoord",
    [RBF_ROLE_EASTING] = "easting eastings east",
    [RBF_ROLE_NORTHING] = "northing northings north",
    [RBF_ROLE_LONGITUDE] = "lon long lng longitude lons longitudes decimallongitude",
    [RBF_ROLE_LATITUDE] = "lat latitude lats latitudes decimallatitude",
    [RBF_ROLE_Z] = "z zcoord",
    [RBF_ROLE_HEIGHT] = "elevation elev ele height depth altitude alt",
    [RBF_ROLE_ROW_NUMBER] = "id fid objectid index idx row no nr record unnamed"};

/* Words that may stand beside a role's without changing it. */
static const char plain_words[] = "m km ft us feet meters metres deg degrees dd e n east north utm "
                                  "wgs84 coord coordinate point pos position 0";

static rbf_role role_of_word(const char *word, size_t length) {
  for (int role = RBF_ROLE_X; role <= RBF_ROLE_ROW_NUMBER; role++)
    if (rbf_is_one_of(word, length, role_words[role]))
      return (rbf_role)role;
  return RBF_NO_ROLE;
}

rbf_meaning rbf_role_of(const char *name, size_t length) {
  rbf_meaning meaning = {RBF_NO_ROLE, true};
  /* What follows a bracket is a unit. */
  for (size_t at = 0; at < length && name[at] != '(' && name[at] != '[';) {
    size_t size = 0;
    while (at + size < length && isalnum((unsigned char)name[at + size]))
      size++;
    rbf_role role = size && !meaning.role ? role_of_word(name + at, size) : RBF_NO_ROLE;
    if (role)
      meaning.role = role;
    else if (size)
      meaning.plain &= rbf_is_one_of(name + at, size, plain_words);
    at += size ? size : 1;
  }
  /* lat_ph and station_lat are latitudes, while x_box and wind_east are no coordinates. */
  bool distinctive = meaning.role == RBF_ROLE_LONGITUDE || meaning.role == RBF_ROLE_LATITUDE;
  return meaning.plain || distinctive ? meaning : (rbf_meaning){RBF_NO_ROLE, false};
}

static void copy_trimmed(const char *start, const char *end, char text[RBF_LONGEST_ITEM]) {
  while (start < end && *start == ' ')
    start++;
  while (start < end && end[-1] == ' ')
    end--;
  if (end - start >= 2 && (*start == '"' || *start == '\'') && end[-1] == *start)
    start++, end--;
  snprintf(text, RBF_LONGEST_ITEM, "%.*s", (int)(end - start), start);
}

bool rbf_next_item(const char **list, char item[RBF_LONGEST_ITEM]) {
  if (!*list)
    return false;
  const char *quote = **list == '"' ? strchr(*list + 1, '"') : NULL;
  const char *end = strchrnul(quote ? quote : *list, ',');
  copy_trimmed(*list, end, item);
  *list = *end ? end + 1 : NULL;
  return true;
}

rbf_status rbf_next_test(rbf_context *context, const char **tests, rbf_test *test) {
  const char *start = *tests, *end = start + strcspn(start, "\n&"), *word = strstr(start, " and ");
  bool worded = word && word < end;
  *tests = worded ? word + strlen(" and ") : *end ? end + strspn(end, "\n&") : NULL;
  end = worded ? word : end;
  const char *sign = start + strcspn(start, "<>=!\n&");
  size_t length = strspn(sign, "<>=!");
  bool known = sign < end && rbf_is_one_of(sign, length, "== = != < <= > >=");
  if (known) {
    copy_trimmed(start, sign, test->column);
    copy_trimmed(sign + length, end, test->value);
  }
  if (!known || !*test->column || !*test->value || strpbrk(test->value, "<>=|"))
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "--where takes a column, one of == != < <= > >=, and a value, not '%.*s'",
                    (int)(end - start), start);
  test->less = *sign == '<' || *sign == '!';
  test->greater = *sign == '>' || *sign == '!';
  test->equal = *sign != '!' && sign[length - 1] == '=';
  return RBF_OK;
}
