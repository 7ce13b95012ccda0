#include "interp/recipe.h"

#include "core/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool says(const rbf_setting *setting, const char *word) {
  return setting->text && strcasecmp(setting->text, word) == 0;
}

static rbf_status read_kernel(rbf_context *context, const rbf_options *options, rbf_recipe *r) {
  r->kernel = (rbf_kernel){RBF_POWER, options->epsilon.number, options->exponent.number};
  if (options->kernel.text && !says(&options->kernel, "auto"))
    RBF_TRY(rbf_kernel_find(context, options->kernel.text, &r->kernel.id));
  else
    r->kernel_is_open = !options->exponent.text;
  if (options->exponent.text && r->kernel.id != RBF_POWER)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "--exponent goes with --kernel power, not %s",
                    options->kernel.text);
  if (r->kernel_is_open && !isnan(r->kernel.epsilon))
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "--epsilon means something else for each kernel; name one with --kernel");
  if (r->kernel.id == RBF_POWER && r->kernel.exponent == 2)
    r->kernel.id = RBF_THIN_PLATE;
  if (isnan(r->kernel.epsilon) && rbf_kernel_describe(&r->kernel).scaling != 0)
    r->kernel.epsilon = 1;
  return RBF_OK;
}

static rbf_status read_anisotropy(rbf_context *context, const rbf_setting *setting, int dims,
                                  rbf_recipe *r) {
  r->anisotropy_is_open = dims > 1 && (setting->text ? says(setting, "auto") : r->kernel_is_open);
  if (!setting->text || says(setting, "auto") || says(setting, "none"))
    return RBF_OK;
  double pair[2];
  if (rbf_parse_numbers(setting->text, "/,", pair, 2) != 2 || pair[0] < 1e-6 || pair[0] > 1e6)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "--anisotropy takes a positive ratio and an azimuth, such as 2/45, not '%s'",
                    setting->text);
  if (dims < 2)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "--anisotropy needs two coordinates or more");
  r->stretch.ratio = pair[0];
  r->stretch.azimuth = pair[1];
  return RBF_OK;
}

static rbf_status read_scales(rbf_context *context, rbf_pool *pool, const rbf_setting *setting,
                              const rbf_points *points, rbf_recipe *r) {
  r->scales_are_open = points->dims > 1 + points->geographic &&
                       (setting->text ? says(setting, "auto") : r->kernel_is_open);
  if (!setting->text || says(setting, "auto") || says(setting, "none"))
    return RBF_OK;
  double *scales = RBF_TAKE(pool, RBF_MAX(points->dims, 2), double);
  RBF_TRY(rbf_pool_check(context, pool));
  bool sound = rbf_parse_numbers(setting->text, ",/", scales, points->dims) == points->dims;
  for (int axis = 0; sound && axis < points->dims; axis++)
    sound = scales[axis] > 1e-30 && scales[axis] < 1e30;
  if (!sound)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "--scales takes a positive number for each of the %d coordinates, not '%s'",
                    points->dims, setting->text);
  if (points->geographic && points->dims > 1 && scales[0] != scales[1])
    return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                    "--scales must be the same for longitude and latitude; see --anisotropy");
  r->stretch.scales = scales;
  return RBF_OK;
}

rbf_status rbf_recipe_from_options(rbf_context *context, rbf_pool *pool, const rbf_points *points,
                                   const rbf_options *options, rbf_recipe *recipe) {

  *recipe = (rbf_recipe){.degree = options->degree.text ? (int)options->degree.number
                                                        : RBF_KERNELS_DEGREE,
                         .smoothing = options->smoothing.number,
                         .stretch = {.ratio = 1},
                         .overshoot = options->overshoot.number};
  RBF_TRY(read_kernel(context, options, recipe));
  if (!options->smoothing.text && points->smoothing)
    recipe->smoothing = 1;
  else if (!options->smoothing.text && !recipe->kernel_is_open && !points->errors)
    recipe->smoothing = 0;
  if (rbf_kernel_describe(&recipe->kernel).matrix == RBF_LOW_RANK)
    recipe->smoothing = 0;
  if (options->overshoot.text ? says(&options->overshoot, "none") : !recipe->kernel_is_open)
    recipe->overshoot = INFINITY;
  RBF_TRY(read_anisotropy(context, &options->anisotropy, points->dims, recipe));
  return read_scales(context, pool, &options->scales, points, recipe);
}

bool rbf_recipe_is_open(const rbf_recipe *r) {
  return r->kernel_is_open || r->anisotropy_is_open || r->scales_are_open || isnan(r->smoothing) ||
         isnan(r->overshoot) || isnan(r->kernel.epsilon) ||
         (r->kernel.id == RBF_POWER && isnan(r->kernel.exponent));
}

int rbf_recipe_degree(const rbf_recipe *recipe) {
  return recipe->degree == RBF_KERNELS_DEGREE ? rbf_kernel_describe(&recipe->kernel).default_degree
                                              : recipe->degree;
}

int rbf_recipe_local_degree(const rbf_recipe *recipe) {
  return RBF_MAX(rbf_recipe_degree(recipe), rbf_kernel_describe(&recipe->kernel).least_degree);
}

static void print_number(FILE *stream, const char *before, double number) {
  char text[RBF_NUMBER_LENGTH];
  fprintf(stream, "%s%s", before, rbf_format_number(number, text));
}

static char *spell_options(const rbf_recipe *r, int dims, const char *method) {
  char *text = NULL;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (!stream)
    return NULL;
  rbf_kernel_traits traits = rbf_kernel_describe(&r->kernel);
  fprintf(stream, "--kernel %s", traits.name);
  if (r->kernel.id == RBF_POWER)
    print_number(stream, " --exponent ", r->kernel.exponent);
  if (traits.scaling == 0 || r->kernel.epsilon != 1)
    print_number(stream, " --epsilon ", r->kernel.epsilon);
  if (rbf_recipe_degree(r) != traits.default_degree)
    fprintf(stream, " --degree %d", r->degree);
  print_number(stream, " --smoothing ", r->smoothing);
  if (r->stretch.ratio != 1) {
    print_number(stream, " --anisotropy ", r->stretch.ratio);
    print_number(stream, "/", r->stretch.azimuth);
  }
  for (int axis = 0; r->stretch.scales && axis < dims; axis++)
    print_number(stream, axis ? "," : " --scales ", r->stretch.scales[axis]);
  if (isfinite(r->overshoot))
    print_number(stream, " --overshoot ", r->overshoot);
  if (method)
    fprintf(stream, " --method %s", method);
  fclose(stream);
  return text;
}

rbf_status rbf_recipe_report(rbf_context *context, const rbf_recipe *r, int dims,
                             const char *method, rbf_record *report) {
  rbf_kernel_store(&r->kernel, report);
  rbf_record_put_integer(report, "degree", rbf_recipe_degree(r));
  rbf_record_put_real(report, "smoothing", r->smoothing);
  double anisotropy[] = {r->stretch.ratio, r->stretch.azimuth};
  if (r->stretch.ratio != 1)
    rbf_record_put(report, &(rbf_entry){"anisotropy", RBF_REAL, 1, 2, 1, anisotropy});
  if (r->stretch.scales)
    rbf_record_put(report, &(rbf_entry){"scales", RBF_REAL, 1, dims, 1, (void *)r->stretch.scales});
  if (isfinite(r->overshoot))
    rbf_record_put_real(report, "overshoot", r->overshoot);
  char *options = spell_options(r, dims, method);
  if (!options)
    return RBF_OUT_OF_MEMORY(context);
  rbf_record_put_text(report, "options", options);
  free(options);
  return RBF_OK;
}

rbf_status rbf_recipe_adopt(rbf_context *context, const rbf_record *report, rbf_options *options) {
  char *words = strdup(rbf_record_text(report, "options")), *rest = words;
  rbf_status status = words ? RBF_OK : RBF_OUT_OF_MEMORY(context);
  while (status == RBF_OK && rest) {
    const char *name = strsep(&rest, " ") + strlen("--");
    bool flag = !rest || strncmp(rest, "--", strlen("--")) == 0;
    status = rbf_options_set(context, options, name, flag ? "true" : strsep(&rest, " "));
  }
  free(words);
  return status;
}
