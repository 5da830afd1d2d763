/* Runs the commands by which dialects recognise their scheduler. Only a configless Slurm asks its server. */
#ifndef QSHIELD_CACHE_PROBE_H
#define QSHIELD_CACHE_PROBE_H

#include "proxy/cache/run/runner.h"
#include "proxy/dialects/dialect.h"
#include "shims/lookup.h"

/* Remembers its probes, which dialects may share. Start with only `runner` and `environment` set. */
typedef struct {
    const Runner *runner;
    const char *const *environment;
    const atomic_bool *cancelled;
    unsigned runs;
    struct Probed *done;
} Prober;

bool probe_recognises(Prober *prober, const Dialect *dialect, const char *path, Buffer *version);
void prober_release(Prober *prober);

/* Another program of the same scheduler: beside `real_path`, or else on the PATH of `environment`. */
bool find_sibling(const char *real_path, const char *const *environment, const char *name,
                  RealProgram *found);

typedef struct {
    const Dialect *dialect;
    Buffer version;
    RealProgram program; /* the one that was asked */
} FoundScheduler;

/* Calls `visit` for each scheduler whose commands are on the PATH of `environment`, and returns how many. */
size_t each_scheduler(const char *const *environment,
                      void (*visit)(void *context, const FoundScheduler *found), void *context);
/* The same by which programs exist. It runs none, and so finds no version. */
size_t each_scheduler_by_files(const char *const *environment,
                               void (*visit)(void *context, const FoundScheduler *found), void *context);

#endif
