/* Where queries wait for a token and a free place. */
#ifndef QSHIELD_CACHE_GATE_H
#define QSHIELD_CACHE_GATE_H

#include "proxy/cache/query.h"

enum { MOST_FILE_READERS = 2 };

/* {0} is valid. */
typedef struct {
    List unpaid; /* COST_NONE */
    List readers;
    List paying[RANKS];
    List running;
    size_t running_by_cost[COST_TOKEN + 1];
    bool has_newcomer;
    unsigned overtakings; /* since the longest waiter last had its turn */
    Moment token_due;     /* no token comes before it, unless one is earned */

    bool asking_shared;
    bool has_shared;
    Moment shared_due;

    /* Shims that became a reader of files, and hold a place until they end. */
    struct {
        pid_t pid;
        Moment until;
    } passed_readers[MOST_FILE_READERS];
} Gate;

/* Starts what may start. Returns when to call it again. */
Moment gate_advance(Cache *cache);
/* Ends a query whose work is done, and wakes its waiters. */
void gate_conclude(Query *query);
/* Whether the query may have to wait past `moment` for its token. */
bool gate_holds_past(const Query *query, Moment moment);
void gate_hold_reader_place(Gate *gate, pid_t pid);
void gate_cancel_running(Gate *gate);
void gate_drop_queued(Gate *gate);

#endif
