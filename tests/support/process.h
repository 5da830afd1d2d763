/* Runs programs for the tests: no shell, a given environment, a process group of their own. Thread-safe. */
#ifndef QSHIELD_TESTS_PROCESS_H
#define QSHIELD_TESTS_PROCESS_H

#include "common/clock.h"
#include "proxy/dialects/answer.h"
#include "tests/support/recording.h"

#include <sys/types.h>

/* So long that only a hang reaches it, however busy the machine. */
#define PATIENCE (90 * SECOND)

typedef struct {
    const char *const *argv;        /* found on the PATH of `environment` */
    const char *const *environment; /* NULL for our own */
    Streams streams;                /* STREAMS_ONE_FILE is `2>&1` into the pipe */
} Launch;

typedef struct {
    pid_t pid; /* 0 if it could not start */
    int out;   /* the pipes' ends, or -1 */
    int err;
    Moment began;
    size_t limit; /* a pipe is closed once it has given this much */
} Process;

typedef struct {
    Buffer out;
    Buffer err;
    int status; /* 127 if it could not start; -1 if a signal or the timeout ended it */
    int signal;
    bool timed_out;
    Moment began;
    Moment ended;
} Ran;

/* Its stdin is /dev/null. */
Process process_start(Launch launch);
/* Reads both pipes to their end, as `$(...)` does, and waits. At the timeout it kills the process group. */
Ran process_finish(Process *process, Duration timeout);
Ran process_run(Launch launch);
/* Runs a step of a test's set-up, and aborts with its output if it fails. */
void must_run(const char *const *argv);

Output ran_output(const Ran *ran);
bool ran_printed(const Ran *ran, const char *text);
void ran_release(Ran *ran);

/* The first executable file of this name on the PATH of `environment`, for the caller to free; or NULL. */
char *find_program(const char *name, const char *const *environment);
/* Replaces or adds a NAME=VALUE entry. */
void environment_set(Words *environment, const char *entry);
/* A number from our own environment. */
uint64_t number_from_environment(const char *name, uint64_t fallback);
/* For this process and its children. False if the hard limit is lower. */
bool set_soft_limit(int resource, size_t value);
/* False for a zombie too. */
bool process_is_alive(pid_t pid);

/* Evaluates `condition` until it holds or PATIENCE has passed. The caller then asserts it. */
#define WAIT_UNTIL(condition)                                                                                \
    for (Moment give_up = clock_now() + PATIENCE; !(condition) && clock_now() < give_up;)                    \
    clock_sleep(20 * MILLISECOND)

#endif
