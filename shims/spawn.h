/* Starts the qshield command: as the proxy, or to do for a shim what takes more than libc. */
#ifndef QSHIELD_SHIMS_SPAWN_H
#define QSHIELD_SHIMS_SPAWN_H

#include "common/buffer.h"
#include "common/clock.h"
#include "common/runtime.h"

/* The qshield command of the tree that this executable belongs to. */
bool find_qshield(char path[PATH_MAX]);

/*
 * Starts a proxy that shares no descriptor, terminal or working directory with the caller. After CLAIM_WON
 * the socket already listens, so there is nothing to wait for.
 */
Claim spawn_proxy(const Runtime *runtime);
/* The hard limit, such as "ulimit -f", under which this process starts no proxy; or NULL. */
const char *limit_too_low_for_proxy(void);

/* A child and not an exec, so that the shim goes on if qshield cannot load. It dies with the shim. */
typedef struct {
    pid_t pid;
    int output; /* -1 if it could not start */
} Helper;

/* The caller's stderr, if the helper may speak there. */
enum { HELPER_NOTICE_FD = 3 };

Helper helper_start(const char *const *argv, bool may_speak);
/* Whether it prints or ends in time. If not, it is killed and done with. */
bool helper_answers_within(const Helper *helper, Duration patience);
/* Waits for its end, and adds what it printed. */
void helper_finish(const Helper *helper, Buffer *output);

/* For a new process: undoes whatever the caller ignored, blocked or left open. */
void reset_signals(void);
void close_from(int lowest);

#endif
