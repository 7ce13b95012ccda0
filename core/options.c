#include "core/options.h"

#include "core/memory.h"
#include "core/number.h"
#include "core/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const rbf_option_info table[] = {
#define RBF_OPTION(field, name, type, ...) {name, RBF_OPTION_##type, __VA_ARGS__},
#include "options.inc"
#undef RBF_OPTION
};

static const rbf_options defaults = {
#define RBF_OPTION(field, name, type, hint, fallback, ...) {NULL, fallback},
#include "options.inc"
#undef RBF_OPTION
};

enum { OPTION_COUNT = sizeof table / sizeof *table };

static rbf_setting *setting_at(const rbf_options *options, ptrdiff_t index) {
  return (rbf_setting *)rbf_options_or_defaults(options) + index;
}

const rbf_options *rbf_options_or_defaults(const rbf_options *options) {
  return options ? options : &defaults;
}

int rbf_option_count(void) {
  return OPTION_COUNT;
}

const rbf_option_info *rbf_option_at(int index) {
  return index >= 0 && index < OPTION_COUNT ? &table[index] : NULL;
}

const rbf_option_info *rbf_option_find(const char *name) {
  for (int i = 0; i < OPTION_COUNT; i++) {
    const char *known = table[i].name, *given = name;
    while (*known && *known == (*given == '_' ? '-' : *given))
      known++, given++;
    if (!*known && !*given)
      return &table[i];
  }
  return NULL;
}

/* The position of `word` in a hint, or -1. What starts in upper case there is a placeholder. */
static int hint_position(const char *hint, const char *word) {
  int position = rbf_word_position(word, strlen(word), hint, "|");
  for (int i = 0; i < position; i++)
    hint += strcspn(hint, "|") + 1;
  return isupper((unsigned char)*hint) ? -1 : position;
}

bool rbf_option_serves(const rbf_option_info *option, const char *verb) {
  return strcmp(option->verbs, "*") == 0 || rbf_is_one_of(verb, strlen(verb), option->verbs);
}

rbf_options *rbf_options_create(void) {
  return rbf_options_copy(NULL);
}

rbf_options *rbf_options_copy(const rbf_options *options) {
  rbf_options *copy = malloc(sizeof *copy);
  if (!copy)
    return NULL;
  *copy = *rbf_options_or_defaults(options);
  bool whole = true;
  for (int i = 0; i < OPTION_COUNT; i++) {
    rbf_setting *setting = setting_at(copy, i);
    if (setting->text) {
      setting->text = strdup(setting->text);
      whole &= setting->text != NULL;
    }
  }
  if (whole)
    return copy;
  rbf_options_free(copy);
  return NULL;
}

void rbf_options_free(rbf_options *options) {
  for (int i = 0; options && i < OPTION_COUNT; i++)
    free(setting_at(options, i)->text);
  free(options);
}

static rbf_status parse_number(rbf_context *context, const rbf_option_info *option,
                               const char *value, double *number) {
  bool whole = option->type == RBF_OPTION_INTEGER;
  if (rbf_parse_numbers(value, "", number, 1) != 1 || (whole && *number != floor(*number)))
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "--%s %s takes a %snumber, not '%s'", option->name,
                    option->hint, whole ? "whole " : "", value);
  bool low = *number < option->min;
  if (low || *number > option->max)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "--%s must be at %s %.15g, not %s", option->name,
                    low ? "least" : "most", low ? option->min : option->max, value);
  return RBF_OK;
}

static rbf_status parse(rbf_context *context, const rbf_option_info *option, const char *value,
                        double *number) {
  *number = NAN;
  if (option->type == RBF_OPTION_TEXT || option->type == RBF_OPTION_LIST)
    return RBF_OK;
  bool flag = option->type == RBF_OPTION_FLAG;
  int position = hint_position(flag ? "false|true|0|1" : option->hint, value);
  if (!flag && option->type != RBF_OPTION_CHOICE)
    return position >= 0 ? RBF_OK : parse_number(context, option, value, number);
  if (position < 0)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "--%s takes %s, not '%s'", option->name,
                    flag ? "true|false" : option->hint, value);
  *number = flag ? position % 2 : position;
  return RBF_OK;
}

rbf_status rbf_options_set(rbf_context *context, rbf_options *options, const char *name,
                           const char *value) {
  const rbf_option_info *option = rbf_option_find(name);
  if (!option)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "there is no option '%s'", name);
  if (!options)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "there are no options to set '%s' in", name);
  rbf_setting *setting = setting_at(options, option - table);
  rbf_setting changed = {NULL, option->fallback};
  if (value) {
    RBF_TRY(parse(context, option, value, &changed.number));
    bool adds = option->type == RBF_OPTION_LIST && setting->text;
    if (asprintf(&changed.text, "%s%s%s", adds ? setting->text : "", adds ? "\n" : "", value) < 0)
      return RBF_OUT_OF_MEMORY(context);
  }
  free(setting->text);
  *setting = changed;
  return RBF_OK;
}

rbf_status rbf_options_set_number(rbf_context *context, rbf_options *options, const char *name,
                                  double value) {
  char text[RBF_NUMBER_LENGTH];
  return rbf_options_set(context, options, name, rbf_format_number(value, text));
}

const char *rbf_options_text(const rbf_options *options, const char *name) {
  const rbf_option_info *option = rbf_option_find(name);
  return option ? setting_at(options, option - table)->text : NULL;
}

double rbf_options_number(const rbf_options *options, const char *name) {
  const rbf_option_info *option = rbf_option_find(name);
  return option ? setting_at(options, option - table)->number : NAN;
}
