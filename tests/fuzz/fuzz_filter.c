/* --where, --coords and --values, on a table that stays the same. */
#include "tests/fuzz/fuzz.h"

enum { ROWS = 5 };
static const char table[] = "id,x,y,z (m),flag,\"site, name\",day1,day2,a<b\n"
                            "1,0,0,1.5,1,north,1,2,true\n"
                            "2,1,0,-2,0,\"a&&b\",3,4,false\n"
                            "3,0,1,,1,north,5,6,true\n"
                            "4,1,1,1e9,,,7,8,\n"
                            "5,2,1,0,3,south,9,NaN,true\n";

static bool read_rows(fuzz_case *input, const char *path) {
  rbf_table kept;
  rbf_record *report = rbf_record_create();
  bool read =
      fuzz_succeeded(input, rbf_table_read(input->context, path, input->options, &kept, report));
  if (read && rbf_options_text(input->options, "where"))
    FUZZ_REQUIRE((double)kept.rows + rbf_record_number(report, "filtered") == ROWS);
  rbf_table_clear(&kept);
  rbf_record_free(report);
  return read;
}

bool fuzz_target(fuzz_case *input) {
  static const char *const names[] = {"where", "coords", "values", "error-column"};
  static const char *path;
  if (!path) {
    const uint8_t *bytes = (const uint8_t *)table;
    path = fuzz_write_rest(&(fuzz_case){.at = bytes, .end = bytes + strlen(table)}, "csv");
  }
  char line[2048];
  for (size_t i = 0; fuzz_line(input, line, sizeof line); i++)
    if (*line)
      fuzz_succeeded(input, rbf_options_set(input->context, input->options,
                                            names[i < FUZZ_COUNT(names) ? i : 0], line));
  bool filtered = read_rows(input, path);
  return fuzz_read_points(input, path) && filtered;
}
