/* The proxy's hold on its runtime directory. */
#ifndef QSHIELD_HOME_H
#define QSHIELD_HOME_H

#include "common/buffer.h"
#include "common/loop.h"
#include "common/runtime.h"

/* Opens the directory, with the checks that are too slow for every shim. If it is unfit, adds the cause. */
bool home_open(Runtime *runtime, Buffer *cause);

/* Notices when a cleaner removes the socket or the lock, after which no shim could reach this proxy. */
typedef struct {
    LoopWatch watch;
    const Runtime *runtime;
    int fd;
    uint64_t files;
    bool is_lost;
} HomeWatch;

void home_watch(HomeWatch *home, Loop *loop, const Runtime *runtime);
/* Removes the socket too, if it is still this proxy's. */
void home_leave(HomeWatch *home);

#endif
