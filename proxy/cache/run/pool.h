/* Threads for work that may block, and the way back to the event loop. A thread that stays idle ends. */
#ifndef QSHIELD_CACHE_POOL_H
#define QSHIELD_CACHE_POOL_H

#include "common/list.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    void (*perform)(ListLink *work);
    int wake_fd; /* readable when work is done */

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t has_emptied;
    List waiting;
    List done;
    size_t threads;
    size_t idle;
    bool is_closing;
} Pool;

void pool_open(Pool *pool, void (*perform)(ListLink *work));
/* Starts a thread if none is idle, so it is for the caller to bound the work in flight. */
void pool_submit(Pool *pool, ListLink *work);
/* For work that was done without the pool's threads. */
void pool_hand_back(Pool *pool, ListLink *work);
/* NULL if there is none. */
ListLink *pool_take_done(Pool *pool);
/* No work may be in flight. */
void pool_close(Pool *pool);

#endif
