/* The proxy's one epoll set. */
#ifndef QSHIELD_COMMON_LOOP_H
#define QSHIELD_COMMON_LOOP_H

#include "common/clock.h"

#include <stdbool.h>

typedef struct {
    int fd;
} Loop;

/* Embed it, and find the owner with OWNER_OF. A callback must not free another watch. */
typedef struct LoopWatch {
    void (*ready)(struct LoopWatch *watch);
} LoopWatch;

bool loop_open(Loop *loop);
/* `events` are epoll's. With no `watch`, the descriptor only ends the wait. */
bool loop_watch(Loop *loop, int fd, uint32_t events, LoopWatch *watch);
void loop_unwatch(Loop *loop, int fd);
/* Sleeps until something is ready or `due`, and calls the watches that are ready. */
void loop_wait(Loop *loop, Moment due);
void loop_close(Loop *loop);

#endif
