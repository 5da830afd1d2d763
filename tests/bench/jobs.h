/* Submits jobs and asks about them, in the current session. */
#ifndef QSHIELD_BENCH_JOBS_H
#define QSHIELD_BENCH_JOBS_H

#include "tests/bench/sessions.h"

typedef struct {
    unsigned seconds;
    bool held;
    bool deferred; /* queued, but not to start for years */
    bool array;
} Plan;

typedef struct {
    uint64_t number;
    char name[9];
} Job;

Words submit_command(const Scheduler *scheduler, Plan plan, const char *name);
Job submit_job(const Scheduler *scheduler, Route route, Plan plan);
/* Around the shims, as fast as the scheduler allows. Adds their numbers to `ids`. */
void submit_many(const Scheduler *scheduler, Plan plan, size_t count, Words *ids);

/* For the caller to release. `id` may be NULL. These two may run on several threads. */
Ran ask(Route route, Pattern pattern, const char *id);
/* Returns how long the call took. */
Duration ask_and_discard(Route route, Pattern pattern, const char *id);
/* It must succeed. */
void change_jobs(Route route, Pattern pattern, const Words *ids);
bool shows_live(Route route, Pattern pattern, const Job *job);

void sleep_until(Moment moment);

#endif
