/*
 * One test's world: a directory, a runtime directory in it, and an environment with the shims before a
 * scheduler whose every command is logged. Criterion gives each test a process, so there is one session.
 */
#ifndef QSHIELD_TESTS_SESSION_H
#define QSHIELD_TESTS_SESSION_H

#include "tests/support/process.h"

#include <jansson.h>

typedef enum { THROUGH_SHIMS, AROUND_SHIMS } Route;

typedef struct {
    const char *dialect;
    char *directory;
    char *runtime;         /* QSHIELD_DIR */
    char *log;             /* a line for each real command: its name and arguments */
    Words environments[2]; /* by Route */
    Ran (*run)(Launch launch);
} Session;

extern Session session;

/*
 * For the two kinds of session. `tree` holds bin/qshield. On the way through the shims, the real commands
 * are those on `logged_path`.
 */
void session_begin(const char *tree, const char *logged_path, const char *const *environment);
/* Stops the proxy and deletes the directory. */
void session_end(void);
/* NAME=VALUE, for later calls by both routes. */
void session_set(const char *entry);
/* Makes the budget too large to matter. */
void lift_budget(void);
/* Below the session's directory. Like the results of the calls below, it lasts until the session ends. */
const char *session_path(const char *name);

Launch launch_by(Route route, const char *const *argv);
const Ran *call_as(Route route, Streams streams, const char *const *argv);
/* `qshield` itself is on this PATH too. */
const Ran *shimmed(const char *const *argv);
const Ran *real(const char *const *argv);

/* How many status commands have reached the scheduler, probes included. */
size_t real_status_commands(void);
/* How many lines of the log start with `prefix`. */
size_t real_commands_like(const char *prefix);
/* The log's last lines, for messages. */
const char *real_commands_text(void);

/* What `qshield status --json` prints. */
const json_t *proxy_status(void);
/* A member of one of its objects, such as ("calls", "hit"). */
int64_t proxy_counter(const char *group, const char *name);
/* A line for each view that the self-check has rejected; empty if there is none. */
const char *rejected_views(void);
/* 0 if none runs. */
pid_t proxy_pid(void);
/* Sends SIGKILL and awaits its end. False if none ran. */
bool proxy_kill(void);

#endif
