/*
 * The store as the event loop has it: open for reading, with the shims' marks on top, and opened anew when it
 * is damaged.
 */
#ifndef QSHIELD_CACHE_DATABASE_H
#define QSHIELD_CACHE_DATABASE_H

#include "proxy/cache/run/queue.h"
#include "proxy/cache/state/journal.h"

typedef enum { DATABASE_IN_USE, DATABASE_MENDING, DATABASE_UNAVAILABLE } DatabaseState;

typedef struct {
    const Runtime *runtime;
    Queue *queue;
    char *path;
    Store *store;
    Store *spare; /* the latest task's connection: opening one takes as long as a short task */
    Moment spare_until;
    Journal journal;
    Invalidations invalidations;

    DatabaseState state;
    WaitList mended;
    bool sets_aside;
    Moment retry_at;
    uint64_t files; /* tells whether the store's files are still the ones that were opened */
} Database;

void database_open(Database *database, const Runtime *runtime, Queue *queue);
/* No task may run. */
void database_close(Database *database);

/* False if the store cannot be read now. If it is being mended, wait on `mended`. */
bool database_begin_reading(Database *database);
/* If this gives false, nothing that was read counts. */
bool database_end_reading(Database *database);
/* Inside such a transaction. */
Facts database_facts(const Database *database, uint64_t cluster, JobKey job);

/* Notices files that a cleaner has removed. */
void database_check_files(Database *database);
/* Opens the store anew if that is due and no task uses it. Returns when to call it again. */
Moment database_advance(Database *database);

/* The three steps of a task that uses the store: on the loop, on its worker, and on the loop again. */
void database_brief_task(Database *database, Task *task);
void database_connect_task(const Database *database, Task *task);
void database_end_task(Database *database, Task *task);

#endif
