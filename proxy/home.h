/* The proxy's hold on its runtime directory, and on its executable. */
#ifndef QSHIELD_HOME_H
#define QSHIELD_HOME_H

#include "common/buffer.h"
#include "common/clock.h"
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

/* Notices an install or a removal, whatever the version numbers are. */
typedef struct {
    char path[PATH_MAX];
    ino_t inode; /* 0 if it is not known */
    Moment looked;
} ProgramWatch;

void program_watch(ProgramWatch *program);
/* Cheap enough for each turn of the loop. */
bool program_was_replaced(ProgramWatch *program);

#endif
