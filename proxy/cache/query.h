/*
 * Work that may block: real commands, and writing to the store. A query waits at the gate for its turn and
 * its token, works on a thread of its own, and ends on the event loop, which then wakes its subject's
 * waiters.
 */
#ifndef QSHIELD_CACHE_QUERY_H
#define QSHIELD_CACHE_QUERY_H

#include "proxy/cache/cache.h"
#include "proxy/cache/model/stats.h"
#include "proxy/cache/notes.h"
#include "proxy/cache/request.h"
#include "proxy/cache/run/waiting.h"

#include <pthread.h>

typedef enum { COST_NONE, COST_FILES, COST_TOKEN } Cost;
/* Who gets the next token: what serves many callers comes first. */
typedef enum { RANK_BULK, RANK_WHOLE, RANK_PASS, RANKS } Rank;

/* All but `size` are optional. */
typedef struct {
    size_t size; /* of the struct that starts with the Query */
    bool uses_store;
    bool is_refresh;               /* for the log and the statistics */
    void (*prepare)(Query *query); /* on the loop, just before the work */
    /* On its own thread. It sets `verdict`, and of the cache it may read only what never changes. */
    void (*work)(Query *query);
    void (*finish)(Query *query);  /* on the loop, after the work and before the waiters wake */
    void (*release)(Query *query); /* last of all, whether it ran or not */
} TaskKind;

struct Query {
    const TaskKind *kind;
    Cache *cache;
    Request *request; /* whose binary, environment and settings it uses; NULL only for COST_NONE */
    Subject *subject; /* may be NULL */
    Cost cost;
    Rank rank;
    Moment queued;
    Moment began; /* the stamp of all that it finds; 0 while it is queued */
    atomic_bool cancelled;
    Verdict verdict; /* starts as VERDICT_FAILED */
    Store *store;    /* during the work */

    /* The rest belongs to the gate and the workers. */
    ListLink link;
    pthread_t thread;
    bool has_thread;
    Query *next_done;
    bool prepaid;
    Settings limits; /* as of its turn to pay: the site may have changed them while it waited */
    Notes notes;
    bool notes_stored;
    StoreHealth health;
    unsigned retries;
    unsigned commands[REAL_ENDINGS];
    Buffer latest_command;
    Moment storing_since;
    Duration in_scheduler;
    Duration in_cutting;
    Duration in_storing;
};

/* Queues a zeroed query of this kind, which starts no sooner than the next cache_advance(). */
Query *query_start(Cache *cache, const TaskKind *kind, Request *request, Subject *subject, Cost cost,
                   Rank rank) __attribute__((returns_nonnull));
/* Drops a query that has not begun. One that has is told to stop, and ends as usual. */
void query_cancel(Query *query);

/* The rest is for the work. */

typedef struct {
    const Command *command;
    /* Reads the output, and says what it is worth. */
    Verdict (*read)(Reader *reader, void *context);
    void *context;
    const JobKey *keys; /* sorted; the jobs whose lines a command that is `fed_by_accounting_file` gets */
    size_t key_count;
    bool merged;
} CommandRun;

/*
 * Runs a command; each after the first waits for a token of its own. One that is fed by the ledger gives
 * VERDICT_DATA unread if there is no line for it, and VERDICT_DOUBTFUL if there is no ledger.
 */
Verdict query_run(Query *query, const CommandRun *run);
/* Whether to run the command again after this verdict. If so, it has paused. */
bool query_retries(Query *query, Verdict verdict);

void query_begin_writing(Query *query);
/* Ends a transaction of either kind. False if it failed; the cache then looks after the store. */
bool query_end_transaction(Query *query);
/* An unnamed file in the runtime directory, or -1. */
int query_scratch_file(const Query *query);

#endif
