/* The schedulers that the measures run on, and sessions on them. Job N is named gN on each. */
#ifndef QSHIELD_BENCH_SCHEDULERS_H
#define QSHIELD_BENCH_SCHEDULERS_H

#include "tests/system/standin_session.h"

typedef struct {
    const char *name;
    const char *dialect;
    const char *lab; /* NULL for the stand-in */
    const char *lab_variable;
    const char *server_pid_file; /* below the lab's directory */
    const char *const *poll;     /* the job's number follows */
    const char *const *submit;   /* of a held job; "{name}" stands for its name */
} Scheduler;

extern const Scheduler STANDIN;
extern const Scheduler GRID_ENGINE;
extern const Scheduler SLURM;

typedef enum { UNCOUNTED, COUNTED } Counting;

/*
 * Starts a session with the environment of a login shell, an interval of a day and no budget to speak of.
 * Several can exist: keep copies of `session`. All end when the program does.
 */
void bench_begin(const Scheduler *scheduler, Counting counting);
/* For the calls from now on. */
void use_default_settings(void);

/* Around the shims. */
void add_held_jobs(const Scheduler *scheduler, size_t count);
/* Polls jobs until the proxy has stored all of them. */
void warm_cache(const Scheduler *scheduler, size_t jobs);
/* Waits until the proxy runs no query. */
void await_rest(void);

#endif
