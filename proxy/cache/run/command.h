/* Runs a task's real commands, with its requester's binaries and environment. For the task's work. */
#ifndef QSHIELD_CACHE_COMMAND_H
#define QSHIELD_CACHE_COMMAND_H

#include "proxy/cache/run/task.h"

/* Of a failed command's stderr, so much is kept in the task. */
#define KEPT_ERROR_BYTES ((size_t)16384)

typedef struct {
    const Command *command;
    /* Reads the output, and says what it is worth. */
    Verdict (*read)(Reader *reader, void *context);
    void *context;
    const int *input; /* a descriptor for its stdin; may be NULL */
    bool merged;      /* as with 2>&1 */
} CommandRun;

/* The variables that a command runs with: `base`, under the dialect's and its own. */
Words command_environment(const Command *command, const Dialect *dialect, const char *const *base);
/* Each command after the task's first waits for a token of its own. */
Verdict command_run(Task *task, const CommandRun *run);
/* Whether to run the command again after this verdict. If so, it has paused. */
bool command_retries(Task *task, Verdict verdict);
/* The same, but a refusal of the command as built moves on to the next `variant`. */
bool command_retries_variant(Task *task, Verdict verdict, unsigned *variant);

#endif
