/* Runs a caller's own command, and stores its answer whole together with what it tells of jobs. */
#ifndef QSHIELD_CACHE_WHOLE_H
#define QSHIELD_CACHE_WHOLE_H

#include "proxy/cache/fetch/cluster.h"

typedef struct {
    size_t in_memory; /* a longer stdout goes to a file */
    bool with_mixed;  /* if both streams have something, run it again to learn their order */
    bool is_watch;    /* it runs in the place of a watch */
    bool is_of_round; /* the first in an interval for one of the many jobs that a tool polls */
} WholeWishes;

typedef struct {
    Entry entry;
    WholeWishes wishes; /* for its next task */
    size_t jobs_loaded; /* by its latest, if the dialect told */
} WholeEntry;

WholeEntry *whole_entry(const Cluster *cluster, const Request *request) __attribute__((returns_nonnull));
/* How many jobs the server loads for a call that names some. */
size_t whole_jobs_named(const Cluster *cluster, const Request *request);
void whole_start(Cluster *cluster, WholeEntry *entry, const Requester *requester);

/* {0} is valid. */
typedef struct {
    Verdict verdict;
    Whole whole; /* its stamp is 0 unless it can be shown to a caller */
    bool is_stored;
    bool shows_change; /* from the answer before it */
    bool shows_job;    /* one that it names */
    bool lacks_new_job;
    Listing listing;
    size_t jobs_listed;
    size_t jobs_loaded;
} Fetched;

/* The two halves of that task, for the self-check: the first for its work, the second for its finish. */
void whole_fetch(ClusterTask *task, WholeWishes wishes, Fetched *fetched);
void whole_conclude(const ClusterTask *task, const Fetched *fetched);

#endif
