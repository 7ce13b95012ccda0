#include "io/output.h"

#include "core/machine.h"
#include "core/memory.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A partial file is ".NAME.PID-N" and this. It lacks the output's extension, so that no pattern
 * such as *.h5 picks it up. */
static const char partial_suffix[] = ".rbfkit-part";

enum { LONGEST_KEPT_NAME = 220 };

void rbf_set_system_message(rbf_context *context, const char *action, const char *path) {
  rbf_set_message(context, "cannot %s %s: %s", action, path, strerror(errno));
}

bool rbf_has_extension(const char *path, const char *extensions) {
  const char *dot = strrchr(path, '.');
  return dot && rbf_is_one_of(dot + 1, strlen(dot + 1), extensions);
}

static bool is_stream(const char *path) {
  struct stat found;
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 ||
         (stat(path, &found) == 0 && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode));
}

/* A symbolic link keeps standing, and the file behind it is replaced. */
static char *target_of(const char *path) {
  struct stat found;
  char *target = lstat(path, &found) == 0 && S_ISLNK(found.st_mode) ? realpath(path, NULL) : NULL;
  return target ? target : strdup(path);
}

char *rbf_partial_path(const char *path) {
  char *target = target_of(path), *partial = NULL;
  const char *slash = target ? strrchr(target, '/') : NULL, *name = slash ? slash + 1 : target;
  for (int attempt = 0; target && (!partial || access(partial, F_OK) == 0); attempt++) {
    free(partial);
    if (asprintf(&partial, "%.*s.%.*s.%d-%d%s", (int)(name - target), target, LONGEST_KEPT_NAME,
                 name, (int)getpid(), attempt, partial_suffix) < 0) {
      partial = NULL;
      break;
    }
  }
  free(target);
  return partial;
}

bool rbf_is_partial_of(const char *name, const char *output) {
  const char *suffix = strrchr(name, '.');
  if (name[0] != '.' || strcmp(suffix, partial_suffix) != 0 || strchr(name, '/'))
    return false;
  if (!output)
    return true;
  size_t length = strnlen(output, LONGEST_KEPT_NAME);
  return strncmp(name + 1, output, length) == 0 &&
         memrchr(name, '.', suffix - name) == name + 1 + length;
}

rbf_status rbf_check_output(rbf_context *context, const char *path, int input_count,
                            const char *const *inputs) {
  if (is_stream(path))
    return RBF_OK;
  struct stat output, input;
  bool exists = stat(path, &output) == 0;
  if (exists && S_ISDIR(output.st_mode))
    return RBF_FAIL(context, RBF_BAD_FILE, "cannot write %s: it is a folder", path);
  for (int i = 0; exists && i < input_count; i++) {
    int failed = strcmp(inputs[i], "-") ? stat(inputs[i], &input) : fstat(STDIN_FILENO, &input);
    if (!failed && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
      return RBF_FAIL(context, RBF_BAD_ARGUMENT,
                      "the output %s would replace the input %s; choose another name", path,
                      inputs[i]);
  }
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", path);
  if (access(dirname(folder), W_OK | X_OK) != 0)
    return RBF_SYSTEM_FAIL(context, "write", path);
  return RBF_OK;
}

rbf_status rbf_require_disk(rbf_context *context, const char *path, double bytes) {
  /* A small output finds out soon enough by trying. */
  char *target = bytes < 64e6 || is_stream(path) ? NULL : target_of(path);
  struct statvfs disk;
  bool known = target && statvfs(dirname(target), &disk) == 0 && disk.f_blocks > 0;
  free(target);
  double left = known ? (double)disk.f_bfree * (double)disk.f_frsize : bytes;
  if (bytes <= left)
    return RBF_OK;
  return RBF_FAIL(context, RBF_BAD_FILE, "%s needs %s of disk space, and %s are free", path,
                  rbf_bytes_text(bytes).text, rbf_bytes_text(left).text);
}

static rbf_status create_partial(rbf_context *context, rbf_output *output) {
  output->target = target_of(output->path);
  do {
    free(output->partial);
    output->partial = rbf_partial_path(output->path);
    if (!output->target || !output->partial)
      return RBF_OUT_OF_MEMORY(context);
    output->file = fopen(output->partial, "wxe");
  } while (!output->file && errno == EEXIST && access(output->partial, F_OK) == 0);
  if (!output->file)
    return RBF_SYSTEM_FAIL(context, "write", output->path);
  /* A private file stays private when it is replaced. */
  struct stat replaced;
  if (stat(output->target, &replaced) == 0)
    fchmod(fileno(output->file), (replaced.st_mode & 0777) | S_IRUSR | S_IWUSR);
  return RBF_OK;
}

rbf_status rbf_output_open(rbf_context *context, const char *path, rbf_output *output) {
  *output = (rbf_output){.path = path};
  if (is_stream(path)) {
    bool standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    output->file = standard ? stdout : fopen(path, "we");
    return output->file ? RBF_OK : RBF_SYSTEM_FAIL(context, "write", path);
  }
  rbf_status status = create_partial(context, output);
  if (status != RBF_OK) {
    free(output->partial);
    free(output->target);
    *output = (rbf_output){.path = path};
  }
  return status;
}

rbf_status rbf_output_reserve(rbf_context *context, const char *path, rbf_output *output) {
  *output = (rbf_output){.path = path};
  if (is_stream(path))
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "this format needs a file, and %s is a stream",
                    path);
  RBF_TRY(rbf_output_open(context, path, output));
  fclose(output->file);
  output->file = NULL;
  return RBF_OK;
}

rbf_status rbf_output_close(rbf_context *context, rbf_output *output, rbf_status status) {
  if (output->file) {
    bool failed = ferror(output->file);
    failed |= (output->file == stdout ? fflush(stdout) : fclose(output->file)) != 0;
    if (failed && status == RBF_OK)
      status = RBF_SYSTEM_FAIL(context, "write", output->path);
  }
  if (output->partial && status == RBF_OK && rename(output->partial, output->target) != 0)
    status = RBF_SYSTEM_FAIL(context, "write", output->path);
  if (output->partial && status != RBF_OK)
    unlink(output->partial);
  free(output->partial);
  free(output->target);
  *output = (rbf_output){0};
  return status;
}

rbf_status rbf_write_line(rbf_context *context, const char *path, const char *text) {
  rbf_output output;
  RBF_TRY(rbf_output_open(context, path, &output));
  fprintf(output.file, "%s\n", text);
  return rbf_output_close(context, &output, RBF_OK);
}
