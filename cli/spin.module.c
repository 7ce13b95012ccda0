/* OpenMP's idle threads spin for milliseconds, which halves the speed of commands that share their
 * cores. It reads its settings as it loads, before main, so this is a library that starts sooner.
 */
#include <stdlib.h>

__attribute__((constructor)) static void shorten_spinning(void) {
  if (!getenv("OMP_WAIT_POLICY"))
    setenv("GOMP_SPINCOUNT", "5000", 0);
}
