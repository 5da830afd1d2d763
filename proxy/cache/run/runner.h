/* Runs one real command, without a shell and under a deadline. Safe on any thread. */
#ifndef QSHIELD_CACHE_RUNNER_H
#define QSHIELD_CACHE_RUNNER_H

#include "common/clock.h"
#include "proxy/dialects/reader.h"

#include <stdatomic.h>
#include <sys/types.h>

typedef struct {
    const char *path;
    const char *const *argv;
    const char *const *environment;
    int input;   /* -1 for none */
    bool merged; /* as with 2>&1 */
    Duration timeout;
    const atomic_bool *cancelled;
} ChildSpec;

typedef struct {
    /* A command that cannot start ends with status -1. `spec` must outlive the reader. */
    Reader (*start)(const ChildSpec *spec);
    /* Kills the command if it still runs. Returns the time spent waiting for it. */
    Duration (*close)(Reader *reader);
} Runner;

extern const Runner PROCESS_RUNNER;

/* Lifts this process's limit on descriptors, and returns it. Commands still get the old one. */
size_t raise_descriptor_limit(void);
/* Whether `pid` is part of a command that this process runs. */
bool is_our_command(pid_t pid);

#endif
