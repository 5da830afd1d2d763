/* What a proxy and the site service both do to become a long-lived process with an event loop. */
#ifndef QSHIELD_DAEMON_H
#define QSHIELD_DAEMON_H

#include "common/loop.h"
#include "common/runtime.h"

/* It must not move once it has begun. */
typedef struct {
    Loop loop;
    bool was_signalled; /* to end */
    int signal_fd;
    LoopWatch signal_watch;
} Daemon;

/* Opens the log in the runtime directory, and with `echo` on stderr too. It logs a failure. */
bool daemon_begin(Daemon *daemon, const Runtime *runtime, bool echo);
/* Also after a failure. */
void daemon_end(Daemon *daemon);

#endif
