/* The threads on which queries work, one each, and the way back to the event loop. */
#ifndef QSHIELD_CACHE_WORKERS_H
#define QSHIELD_CACHE_WORKERS_H

#include "proxy/cache/query.h"

typedef struct {
    int wake_fd;
    Query *_Atomic done;
} Workers;

void workers_start(Query *query);
/* Does the work on this thread, and hands the query back. */
void workers_perform(Query *query);
/* Concludes the queries that were handed back. */
void workers_collect(Cache *cache);

#endif
