/* Runs a caller's own command, and stores its answer whole together with what it tells of jobs. */
#ifndef QSHIELD_CACHE_FETCH_H
#define QSHIELD_CACHE_FETCH_H

#include "proxy/cache/query.h"
#include "store/wholes.h"

/* {0} is valid. */
typedef struct Fetched {
    uint64_t id;
    Verdict verdict;
    Whole whole; /* its stamp is 0 unless it can be shown to a caller */
    bool stored;
} Fetched;

typedef struct {
    size_t in_memory; /* a longer stdout goes to a file */
    bool with_mixed;  /* if both streams have something, run it again to learn their order */
} FetchWishes;

/* For a query's work. */
void fetch_whole(Query *query, FetchWishes wishes, Fetched *fetched);
/* For its finish: offers the answer to the waiters if the store does not have it. */
void fetch_hand_over(Query *query, const Fetched *fetched);

#endif
