/* What the kernel has counted for a process. */
#ifndef QSHIELD_BENCH_GAUGES_H
#define QSHIELD_BENCH_GAUGES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Of all its threads, but not its children. */
double cpu_seconds(pid_t pid);
/* A line of /proc/PID/FILE, such as ("status", "VmRSS"). */
uint64_t process_figure(pid_t pid, const char *file, const char *name);
/* Whether a thread other than the first does more than wait on a lock or a condition. */
bool has_busy_worker(pid_t pid);
/* `name` is VmRSS or VmHWM. */
double megabytes_of(pid_t pid, const char *name);

#endif
