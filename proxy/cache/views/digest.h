/*
 * Takes in a bulk query's pieces as they are cut. It remembers a hash of each and sets aside, in a file, only
 * those that differ from the store's. So no transaction is open while the scheduler works.
 */
#ifndef QSHIELD_VIEWS_DIGEST_H
#define QSHIELD_VIEWS_DIGEST_H

#include "proxy/cache/views/plan.h"

#include <stdio.h>

typedef struct {
    Cutting cutting;
    Scope scope;
    bool is_too_large;
    size_t pieces;
    size_t new_pieces;
    size_t stored_pieces; /* of the plan's keys, before the query */
    size_t records;
    Buffer header;
    JobKeys suspects;
    JobKeys live; /* these two only in SCOPE_USER */
    JobKeys ended;

    NumberTable slots;
    FILE *staged;
    /* Of the command that is being cut. */
    JobKeys covered; /* borrowed */
    Slot latest;
    bool is_in_order;
    Buffer sequence;
} Digest;

/* Inside the plan's transaction. False if there is no room for its file. Release it in any case. */
bool digest_open(Digest *digest, const Query *query, const Plan *plan);
void digest_release(Digest *digest);

/* Around each command. */
void digest_begin_batch(Digest *digest, JobKeys covered);
void digest_end_batch(Digest *digest);

bool digest_has_slot(const Digest *digest, Slot slot);
bool digest_has_key(const Digest *digest, JobKey key);

typedef enum { STAGED_NEW, STAGED_CHANGED, STAGED_NOW_ENDED, STAGED_BATCH } StagedKind;

/* For a batch, the piece's key is its last key, the tag its footer and the bytes its sequence. */
typedef void StagedVisitor(void *context, StagedKind kind, const StoredPiece *piece);
/* False if the file could not be written or read. */
bool digest_each_staged(Digest *digest, StagedVisitor *visit, void *context);

#endif
