/*
 * What the shims' marks have made invalid. The event loop never writes to the store, so it keeps them here,
 * on top of the stored facts; each task takes a copy along and stores it before anything else.
 */
#ifndef QSHIELD_CACHE_INVALIDATIONS_H
#define QSHIELD_CACHE_INVALIDATIONS_H

#include "common/marks.h"
#include "common/table.h"
#include "proxy/cache/model/freshness.h"

/* Stored together, so that a restart goes on from a state that once held. */
typedef struct {
    Moment revised;
    Marked marked;
    int64_t dialects;    /* a bit for each of DIALECTS that may have something in the store */
    int64_t mark_offset; /* the latest mark that was read */
    int64_t mark_nonce;
    int64_t newest_number; /* the job that was submitted last */
    int64_t newest_cluster;
    Moment newest_submitted;
} Checkpoint;

typedef struct {
    JobKey job;
    uint64_t cluster;
    Moment when;
    bool is_submit;
} Invalidation;

/* {0} is valid. */
typedef struct {
    Checkpoint checkpoint;
    Moment stored;      /* the revision that the store is known to have */
    Invalidation *jobs; /* oldest first */
    size_t count;
    size_t capacity;
    NumberTable submits; /* these two give the place of a job's latest invalidation */
    NumberTable changes;
    uint64_t jobs_submitted; /* since the proxy started */
    uint64_t jobs_changed;
} Invalidations;

/* Inside a transaction. Forgets the single jobs. */
void invalidations_load(Invalidations *invalidations, Store *store);
/* Use this to change the checkpoint. */
Checkpoint *invalidations_revise(Invalidations *invalidations);
void invalidations_add_mark(Invalidations *invalidations, const Mark *mark);
void invalidations_add_change(Invalidations *invalidations, JobKey job);
/* Of everything whose query began before that moment. */
void invalidations_add_all(Invalidations *invalidations, Moment before);
Facts invalidations_facts(const Invalidations *invalidations, Store *store, uint64_t cluster, JobKey job);

/* The copy is for invalidations_store() alone. */
Invalidations invalidations_copy(const Invalidations *invalidations);
void invalidations_store(const Invalidations *invalidations, Store *store);
/* After a copy of this revision was stored. */
void invalidations_forget(Invalidations *invalidations, Moment revision);
void invalidations_release(Invalidations *invalidations);

#endif
