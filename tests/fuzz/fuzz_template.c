/* The names of a batch's job. Three lines: -o, an input's path and --preview. Nothing is opened. */
#include "cli/batch/batch.h"
#include "tests/fuzz/fuzz.h"

static void check_names(const char *template, const char *path, const char *output) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  size_t plain = strcspn(template, "{");
  FUZZ_REQUIRE(strlen(output) < PATH_MAX && strncmp(output, template, plain) == 0);
  FUZZ_REQUIRE(template[plain] || !output[plain]);
  FUZZ_REQUIRE(!strstr(template, "{name}") || strstr(output, name));
}

bool fuzz_target(fuzz_case *input) {
  char template[2 * PATH_MAX] = "", path[2 * PATH_MAX] = "", preview[2 * PATH_MAX];
  fuzz_line(input, template, sizeof template);
  fuzz_line(input, path, sizeof path);
  if (fuzz_line(input, preview, sizeof preview))
    fuzz_succeeded(input, rbf_options_set(input->context, input->options, "preview", preview));
  cli_command command = {.options = input->options, .output = template};
  batch_plan plan = {&command, .files = {(char *[]){path}, 1, 1}};
  batch_job job = {0};
  bool named =
      fuzz_succeeded(input, batch_open_job(input->context, &plan, (batch_entry){.count = 1}, &job));
  if (named)
    check_names(template, path, job.outputs.items[0]);
  batch_clear_job(&job);
  return named;
}
