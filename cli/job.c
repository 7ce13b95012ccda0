#include "cli/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void rbf_set_message(rbf_context *context, const char *format, ...);

void cli_set_message(rbf_context *context, const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  rbf_set_message(context, "%s", message);
}

static void print_shell_word(FILE *stream, const char *word, size_t length) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:";
  const char *quote = length > 0 && strspn(word, plain) >= length ? "" : "'";
  fputs(quote, stream);
  for (size_t i = 0; i < length; i++)
    if (word[i] == '\'')
      fputs("'\\''", stream);
    else
      fputc(word[i], stream);
  fputs(quote, stream);
}

static void print_setting(FILE *stream, const rbf_option_info *option, const char *value) {
  bool flag = option->type == RBF_OPTION_FLAG;
  do {
    size_t length = strcspn(value, option->type == RBF_OPTION_LIST ? "\n" : "");
    fprintf(stream, "%s--%s", ftell(stream) > 0 ? " " : "", option->name);
    if (!flag || strcmp(value, "true") != 0) {
      fputc(flag ? '=' : ' ', stream);
      print_shell_word(stream, value, length);
    }
    value += length;
  } while (*value++);
}

char *cli_options_text(const rbf_options *options) {
  char *text = NULL;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  for (int i = 0; stream && i < rbf_option_count(); i++) {
    const rbf_option_info *option = rbf_option_at(i);
    const char *value = rbf_options_text(options, option->name);
    if (value && strcmp(option->verbs, "batch") != 0)
      print_setting(stream, option, value);
  }
  if (stream)
    fclose(stream);
  return text;
}

int cli_option_inputs(const rbf_options *options, const char **paths) {
  int count = 0;
  for (int i = 0; i < rbf_option_count(); i++) {
    const rbf_option_info *option = rbf_option_at(i);
    const char *value = rbf_options_text(options, option->name);
    bool textual = option->type == RBF_OPTION_TEXT || option->type == RBF_OPTION_LIST;
    struct stat found;
    if (value && textual && strcmp(option->name, "preview") != 0 &&
        strcmp(option->verbs, "batch") != 0 && stat(value, &found) == 0 && S_ISREG(found.st_mode))
      paths[count++] = value;
  }
  return count;
}

static rbf_status check_output(const cli_job *job, const char *path) {
  if (!path)
    return RBF_OK;
  const char *named[rbf_option_count()];
  CLI_TRY(rbf_check_output(job->context, path, cli_option_inputs(job->options, named), named));
  return rbf_check_output(job->context, path, job->input_count, job->inputs);
}

static rbf_status note_provenance(const cli_verb *verb, const cli_job *job) {
  char *options = cli_options_text(job->options);
  if (!options)
    return CLI_OUT_OF_MEMORY(job->context);
  rbf_record_put_text(job->notes, "rbfkit_version", rbf_version());
  rbf_record_put_text(job->notes, "rbfkit_verb", verb->name);
  rbf_record_put_text(job->notes, "rbfkit_options", options);
  free(options);
  rbf_record_put(job->notes, &(rbf_entry){"rbfkit_inputs", RBF_TEXT, 1, job->input_count, 1,
                                          (void *)job->inputs});
  return rbf_record_check(job->context, job->notes);
}

rbf_status cli_run(const cli_verb *verb, cli_job *job) {
  double started = cli_now();
  const char *preview = rbf_options_text(job->options, "preview");
  CLI_TRY(check_output(job, job->output));
  CLI_TRY(check_output(job, preview));
  if (preview && job->output && strcmp(preview, job->output) == 0)
    return CLI_FAIL(job->context, RBF_BAD_ARGUMENT, "-o and --preview both name %s", preview);
  CLI_TRY(note_provenance(verb, job));
  cli_watch_outputs(job->output, preview);
  rbf_status status = verb->run(job);
  cli_watch_outputs(NULL, NULL);
  if (status == RBF_OK && verb->result != CLI_REPORTS && !rbf_record_find(job->report, "seconds"))
    rbf_record_put_real(job->report, "seconds", cli_now() - started);
  CLI_TRY(status);
  return rbf_record_check(job->context, job->report);
}
