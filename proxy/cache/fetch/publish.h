/* Writes what a bulk query found, and what that tells of jobs, in one transaction. */
#ifndef QSHIELD_CACHE_PUBLISH_H
#define QSHIELD_CACHE_PUBLISH_H

#include "proxy/cache/fetch/cluster.h"
#include "proxy/cache/fetch/diff.h"

typedef enum {
    PUBLISHED,
    PUBLISH_OUTDATED, /* the view was dropped from the store meanwhile */
    PUBLISH_FAILED,
} Publication;

/* What the event loop learns from a bulk query. */
typedef struct {
    bool swept;
    size_t keys;
    size_t jobs;
    size_t records; /* in its output, other users' included */
    size_t guessed;
    size_t guessed_right;
    bool shows_change;
    bool lacks_new_job;
} BulkFindings;

Publication publish_bulk(ClusterTask *base, const Plan *plan, Diff *diff, unsigned variant,
                         BulkFindings *findings);
/* Notes the suspects alone, so that the next plan leaves them out. */
Publication publish_suspects(Task *task, const JobKeys *suspects);

#endif
