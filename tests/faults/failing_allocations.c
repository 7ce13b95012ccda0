/* failing_allocations TRIED DEPTH ARGUMENTS...
 *
 * Runs the command again and again. Each run loses the first allocation that has never yet failed,
 * and the last run loses none. Allocations are told apart by DEPTH return addresses, and the file
 * TRIED remembers them from one job to the next. The folder "out" of run N becomes "run-N", and
 * "== STATUS" follows its messages. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* AddressSanitizer wraps backtrace, and its build keeps the tail calls that others drop. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZER_FRAMES 2
#else
#define SANITIZER_FRAMES 0
#endif

enum {
  TRIED_BITS = 22,
  MOST_DEPTH = 64,
  OWN_FRAMES = 2 + SANITIZER_FRAMES,
  WATCHED_DESCRIPTORS = 64
};

static atomic_char *tried;
static atomic_bool armed;
static int depth;

/* The linker's names: for the wrapped functions, and for the bounds of this program's code. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern char __executable_start[], etext[];
int __real_main(int argc, char **argv), __wrap_main(int argc, char **argv);
int __wrap_asprintf(char **text, const char *format, ...);

static __attribute__((noinline)) bool fails(void) {
  if (!armed)
    return false;
  void *frames[OWN_FRAMES + MOST_DEPTH];
  uint64_t hash = 0;
  for (int i = 0, count = backtrace(frames, OWN_FRAMES + depth); i < count; i++)
    if ((char *)frames[i] > __executable_start && (char *)frames[i] < etext)
      hash = (hash + (uint64_t)((char *)frames[i] - __executable_start)) * 0x9e3779b97f4a7c15;
  atomic_char *mark = tried + (hash >> (64 - TRIED_BITS));
  if (*mark || !atomic_exchange(&armed, false))
    return false;
  *mark = 1;
  errno = ENOMEM;
  return true;
}

#define WRAP(type, name, failure, parameters, ...)                                                 \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters {                                                                  \
    return fails() ? (failure) : __real_##name(__VA_ARGS__);                                       \
  }

WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, NULL, (void *block, size_t size), block, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(char *, strndup, NULL, (const char *text, size_t size), text, size)
WRAP(int, vasprintf, -1, (char **text, const char *format, va_list list), text, format, list)
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *size), text, size)

int __wrap_asprintf(char **text, const char *format, ...) {
  va_list list;
  va_start(list, format);
  int length = fails() ? -1 : __real_vasprintf(text, format, list);
  va_end(list);
  return length;
}

static int open_descriptors(void) {
  int count = 0;
  for (int descriptor = 0; descriptor < WATCHED_DESCRIPTORS; descriptor++)
    count += fcntl(descriptor, F_GETFD) >= 0;
  return count;
}

static int run(int argc, char **argv, const char *kept) {
  mkdir("out", 0700);
  optind = 0;
  int status = __real_main(argc, argv);
  return rename("out", kept) == 0 ? status : -1;
}

int __wrap_main(int argc, char **argv) {
  int file = argc > 3 ? open(argv[1], O_RDWR | O_CREAT, 0600) : -1;
  if (file < 0 || ftruncate(file, 1 << TRIED_BITS) != 0)
    return 2;
  tried = mmap(NULL, 1 << TRIED_BITS, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  depth = (int)strtol(argv[2], NULL, 10) % (MOST_DEPTH + 1);
  /* An undisturbed run first, in which libraries open the files that they keep. */
  fprintf(stderr, "== %d\n", run(argc - 2, argv + 2, "run-0"));
  int descriptors = open_descriptors();
  for (int number = 1; !armed; number++) {
    char kept[32];
    snprintf(kept, sizeof kept, "run-%d", number);
    armed = true;
    fprintf(stderr, "== %d\n", run(argc - 2, argv + 2, kept));
    if (open_descriptors() > descriptors) {
      fputs("a file was left open\n", stderr);
      return 1;
    }
  }
  armed = false;
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
