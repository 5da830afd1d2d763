/* The real command as a child that the caller cannot tell from the shim: by signals, stops or its end. */
#ifndef QSHIELD_SHIMS_CHILD_H
#define QSHIELD_SHIMS_CHILD_H

#include "common/clock.h"
#include "shims/shim.h"

#include <poll.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int signals;
    bool has_ended;
    int wait_status;
    bool is_held;
    bool window_changed; /* for the owner to clear */
} Child;

/*
 * `out` and `err` replace its streams, unless they are -1. If the system grants no process or descriptor, or
 * the exec fails, it returns false with the signal settings as they were.
 */
bool child_start(Child *child, const Shim *shim, int out, int err);
/* Waits for one of up to two descriptors, a signal or `deadline`, and handles the signal. */
void child_poll(Child *child, struct pollfd *watched, size_t count, Moment deadline);
/* Waits for its end until `deadline`, and returns whether it has come. */
bool child_wait(Child *child, Moment deadline);
/* Stops it unseen by the caller, until it is released or has a signal to take. */
void child_hold(Child *child);
void child_release(Child *child);
/* Ends the shim as the child ended: with its exit status, or by its signal. */
_Noreturn void child_end_alike(const Child *child);

#endif
