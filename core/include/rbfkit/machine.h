/* For programs that run several jobs at once. */
#ifndef RBFKIT_MACHINE_H
#define RBFKIT_MACHINE_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the machine, the container and the process's limits leave this many more bytes. */
bool rbf_has_memory(double bytes);

#ifdef __cplusplus
}
#endif
#endif
