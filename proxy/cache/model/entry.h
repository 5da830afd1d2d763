/*
 * An entry is something that one task at a time refreshes: a whole answer, a view, a job list. The data are
 * in the store; the entry knows who waits for them, and how the latest tasks went.
 */
#ifndef QSHIELD_CACHE_ENTRY_H
#define QSHIELD_CACHE_ENTRY_H

#include "common/table.h"
#include "proxy/cache/model/cost.h"
#include "proxy/cache/model/waiting.h"
#include "proxy/settings/settings.h"
#include "store/wholes.h"

typedef struct Task Task;

/* What a task's command printed, if the store does not have it. */
typedef struct {
    uint64_t whole_id; /* the call that it answers; 0 for a failure that a call for any one job would share */
    bool is_failure;
    const Whole *whole;
} Leftover;

enum { DURATIONS_KEPT = 3 };

/* {0} is valid. It may be the start of a larger struct. */
typedef struct Entry Entry;
struct Entry {
    uint64_t id;
    Task *task; /* queued or running */
    WaitList waiting;
    Leftover leftover; /* only while the waiters wake */
    /* Until then its task is wanted with nobody waiting, as a caller has left with an old answer. */
    Moment wanted_until;

    Moment created;
    Moment succeeded;                   /* when its latest good task began */
    Duration durations[DURATIONS_KEPT]; /* of its latest good queries, newest first */
    Verdict failure;                    /* of its latest task; it counts until retry_at */
    Moment retry_at;
    Duration backoff;

    Share watch_share; /* what a watch would save it */
    Moment cold_start; /* when its query last ran without having been earned */

    Moment keep_until; /* it is forgotten once idle, but not before */
    unsigned pins;     /* tasks that point into it */
    void (*release)(Entry *entry);
};

bool entry_is_failing(const Entry *entry, Moment now);
/* Notes how a task ended. After a failure the entry backs off. */
void entry_conclude(Entry *entry, Verdict verdict, Moment began, Duration interval, Moment now);
void entry_note_duration(Entry *entry, Duration took);
/* What its query usually takes. One stall does not count. */
Duration entry_usual_duration(const Entry *entry);
bool entry_may_cold_start(const Entry *entry, Moment now);
/* Whether nothing runs or waits for it. */
bool entry_is_idle(const Entry *entry);

/* {0} is valid. */
typedef struct {
    NumberTable by_id;
} EntryTable;

Entry *entry_table_find(const EntryTable *entries, uint64_t id);
/* Makes a zeroed struct of this size if need be. It lasts at least until the next entry_table_forget_idle().
 */
Entry *entry_table_get(EntryTable *entries, uint64_t id, size_t size) __attribute__((returns_nonnull));
void entry_table_forget_idle(EntryTable *entries, Moment now);
void entry_table_release(EntryTable *entries);

#endif
