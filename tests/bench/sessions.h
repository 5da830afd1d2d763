/* Sessions on the measures' schedulers. Several can exist: keep copies of `session`. All end with the
 * program. */
#ifndef QSHIELD_BENCH_SESSIONS_H
#define QSHIELD_BENCH_SESSIONS_H

#include "tests/bench/schedulers.h"
#include "tests/system/standin_session.h"

typedef enum { UNCOUNTED, COUNTED } Counting;

/* With the environment of a login shell, and default settings. */
void bench_begin(const Scheduler *scheduler, Counting counting);
/* The same with an interval of a day, no watch and no budget to speak of, so that every call is a hit. */
void bench_begin_static(const Scheduler *scheduler);
/* For a child process: they stay its parent's. */
void disown_sessions(void);

/* Around the shims, in a fresh lab. Job N is named gN. */
void add_held_jobs(const Scheduler *scheduler, size_t count);
/* Asks about the jobs 1 to `jobs` until the proxy has stored all of them. */
void warm_cache(const Scheduler *scheduler, size_t jobs);
/* The same once, on the stand-in, in long lists that no earlier call had. */
void ask_about_all(size_t jobs);
/* Waits until the proxy runs no query. */
void await_rest(void);

#endif
