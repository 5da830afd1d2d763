/*
 * What the shims' marks have told. The event loop never writes to the store, so it keeps them here, on top
 * of the stored facts; each query takes a copy along and stores it before anything else.
 */
#ifndef QSHIELD_CACHE_NOTES_H
#define QSHIELD_CACHE_NOTES_H

#include "common/marks.h"
#include "common/table.h"
#include "store/facts.h"

/* Stored together, so that a restart goes on from a state that once held. */
typedef struct {
    Moment revised;
    Moment round;   /* when this round began */
    Moment barrier; /* nothing that was asked before it counts */
    Moment submit;  /* the latest of each */
    Moment change;
    int64_t dialects;    /* a bit for each of DIALECTS that may have something in the store */
    int64_t mark_offset; /* the latest mark that was read */
    int64_t mark_nonce;
} Landmarks;

typedef struct {
    JobKey job;
    uint64_t cluster;
    Moment when;
    bool is_submit;
} JobNote;

/* {0} is valid. */
typedef struct {
    Landmarks landmarks;
    Moment stored; /* the revision that the store is known to have */
    JobNote *jobs; /* oldest first */
    size_t count;
    size_t capacity;
    NumberTable submits; /* these two give the place of a job's latest note */
    NumberTable changes;
} Notes;

/* Inside a transaction. Forgets the jobs' notes. */
void notes_load(Notes *notes, Store *store);
/* Use this to change the landmarks. */
Landmarks *notes_revise(Notes *notes);
void notes_add_mark(Notes *notes, const Mark *mark);
void notes_add_change(Notes *notes, JobKey job);
Facts notes_facts(const Notes *notes, Store *store, uint64_t cluster, JobKey job);

/* The copy is for notes_store() alone. */
Notes notes_copy(const Notes *notes);
void notes_store(const Notes *notes, Store *store);
/* After a copy of this revision was stored. */
void notes_forget(Notes *notes, Moment revision);
void notes_release(Notes *notes);

#endif
