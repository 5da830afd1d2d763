/*
 * Takes in a bulk query's pieces as they are cut. It remembers a hash of each and sets aside, in a file, only
 * those that differ from the store's. So no transaction is open while the scheduler works.
 */
#ifndef QSHIELD_CACHE_DIFF_H
#define QSHIELD_CACHE_DIFF_H

#include "common/spool.h"
#include "proxy/cache/fetch/plan.h"

typedef struct {
    Cutting cutting;
    Scope scope;
    bool is_too_large;
    size_t pieces;
    size_t new_pieces;
    size_t jobs;          /* and tasks, that the pieces are about */
    size_t stored_pieces; /* of the plan's keys, before the query */
    size_t records;
    Buffer header;
    JobKeys suspects;
    JobKeys live; /* these two only in SCOPE_USER */
    JobKeys ended;

    NumberTable slots;
    Spool staged;
    /* Of the command that is being cut. */
    JobKeys covered; /* borrowed */
    Slot latest;
    bool is_in_order;
    Buffer sequence;
} Diff;

/* Inside the plan's transaction. */
void diff_open(Diff *diff, const Task *task, const Plan *plan);
void diff_release(Diff *diff);

/* Around each command. */
void diff_begin_batch(Diff *diff, JobKeys covered);
void diff_end_batch(Diff *diff);

bool diff_has_slot(const Diff *diff, Slot slot);
bool diff_has_key(const Diff *diff, JobKey key);

typedef enum { STAGED_NEW, STAGED_CHANGED, STAGED_NOW_ENDED, STAGED_BATCH } StagedKind;

/* For a batch, the piece's key is its last key, the tag its footer and the bytes its sequence. */
typedef void StagedVisitor(void *context, StagedKind kind, const StoredPiece *piece);
/* False if the file could not be written or read. */
bool diff_each_staged(Diff *diff, StagedVisitor *visit, void *context);

#endif
