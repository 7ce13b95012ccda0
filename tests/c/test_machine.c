/* Memory limits, read from imitations of the kernel's files. */
#include "support.h"

#include "core/machine.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place) {
  (void)entry, (void)kind, (void)place;
  return remove(path);
}

static void write_file(const char *root, const char *name, const char *text) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", root, name);
  for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  FILE *file = fopen(path, "w");
  assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* What a machine with 1,024,000 bytes free leaves, given further names and texts up to a NULL. */
static double left_with(const char *const *files) {
  char root[] = "machine-XXXXXX";
  assert_non_null(mkdtemp(root));
  write_file(root, "proc/meminfo", "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable:  1000 kB\n");
  for (; *files; files += 2)
    write_file(root, files[0], files[1]);
  double left = rbf_memory_left(root);
  assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
  return left;
}

#define assert_left(bytes, ...)                                                                    \
  assert_near(left_with((const char *[]){__VA_ARGS__, NULL}), bytes, 0)
#define GROUP "proc/self/cgroup"
#define V2 "sys/fs/cgroup/"
#define V1 "sys/fs/cgroup/memory/"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): paths are joined from their parts
static void without_a_limit_the_machine_decides(void **state) {
  (void)state;
  assert_left(1024000, GROUP, "0::/\n");
  assert_left(1024000, GROUP, "0::/a\n", V2 "a/memory.max", "max\n");
  assert_left(1024000, GROUP, "0::/a\n", V2 "a/memory.max", "5000000\n");
  assert_left(1024000, GROUP, "4:memory:/\n", V1 "memory.limit_in_bytes", "9223372036854771712\n");
  assert_left(1024000, GROUP, "0::/a\n", V2 "a/memory.max", "max\n", V2 "b/memory.max", "10\n");
}

static void a_container_counts_all_but_cached_files(void **state) {
  (void)state;
  assert_left(6500, GROUP, "0::/\n", V2 "memory.max", "9000\n", V2 "memory.stat",
              "anon_thp 7\nanon 2000\nfile 6000\nshmem 500\n");
  assert_left(6500, GROUP, "5:cpu,cpuacct:/x\n4:memory:/docker/abc\n0::/\n",
              V1 "memory.limit_in_bytes", "9000\n", V1 "memory.stat",
              "cache 6000\nrss 1\ntotal_rss 2000\ntotal_rss_huge 7\ntotal_shmem 500\n");
  assert_left(0, V2 "memory.max", "9000\n", V2 "memory.stat", "anon 9500\n");
}

static void the_tightest_of_nested_groups_decides(void **state) {
  (void)state;
  assert_left(3000, GROUP, "0::/slurm/job/step\n", V2 "slurm/job/step/memory.max", "max\n",
              V2 "slurm/job/memory.max", "4000\n", V2 "slurm/job/memory.stat", "anon 1000\n",
              V2 "slurm/memory.max", "90000\n");
  assert_left(500, GROUP, "12:memory:/a/b\n", V1 "a/b/memory.limit_in_bytes", "4000\n",
              V1 "a/memory.limit_in_bytes", "9000\n", V1 "a/memory.stat", "total_rss 8500\n");
  assert_left(4000, GROUP, "4:memory:/docker/abc/inner\n", V1 "inner/memory.limit_in_bytes",
              "4000\n", V1 "memory.limit_in_bytes", "9000\n");
}
// NOLINTEND(bugprone-suspicious-missing-comma)

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(without_a_limit_the_machine_decides),
                                     cmocka_unit_test(a_container_counts_all_but_cached_files),
                                     cmocka_unit_test(the_tightest_of_nested_groups_decides)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
