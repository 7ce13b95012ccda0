/* What the machine, the container and the process's limits leave for a job. */
#ifndef RBF_CORE_MACHINE_H
#define RBF_CORE_MACHINE_H

/* Bytes that can still be filled. `root` is put before /proc and /sys: "" for the real ones. */
double rbf_memory_left(const char *root);

/* Bytes that can still be mapped under `ulimit -v` and `ulimit -d`; infinite without them. */
double rbf_address_space_left(void);

/* How many of `wanted` more threads can start now. */
int rbf_threads_left(int wanted);

#endif
