/*
 * The pieces of each view. A sweep is a query that covers all of a view, so one moment in the view's row
 * renews every piece, and a refresh writes only what changed. A member is a key of the view: its row says
 * that the bulk command took that key, and when a query for only some keys last did. A batch is what one bulk
 * command's pieces share.
 */
#ifndef QSHIELD_STORE_VIEWS_H
#define QSHIELD_STORE_VIEWS_H

#include "common/job.h"
#include "store/store.h"

typedef struct {
    uint64_t id;
    Moment revised; /* 0 if the view is not stored */
    Moment swept;
    Moment offered; /* jobs offered up to this moment have been taken up */
    unsigned variant;
    size_t size;    /* in keys or pieces: what a sweep costs */
    size_t records; /* in the last sweep's output, other users' included */
    Buffer header;
} StoredView;

StoredView store_view(Store *store, uint64_t id);
void store_put_view(Store *store, const StoredView *view);
/* Drops the views last revised before a moment, and all but the newest `count`. */
void store_trim_views(Store *store, Moment before, size_t count);

typedef struct {
    bool exists;
    bool suspect;
    Moment stamp;
} Member;

Member store_member(Store *store, uint64_t view, JobKey key);
void store_put_member(Store *store, uint64_t view, JobKey key, Moment stamp, bool suspect);
void store_members_after(Store *store, uint64_t view, JobKey key, size_t most, JobKeys *keys);
void store_drop_member(Store *store, uint64_t view, JobKey key);
/* In key order. */
void store_each_member(Store *store, uint64_t view, void (*visit)(void *context, JobKey key, Member member),
                       void *context);

/* A piece's place in its view: the `nth` piece about `job` that `key` selects. */
typedef struct {
    JobKey key;
    JobKey job;
    uint32_t nth;
} Slot;

enum { PIECE_ENDED = 1, PIECE_MINE = 2, PIECE_LIFETIME_SHIFT = 2 };

typedef struct {
    Slot slot;
    uint64_t hash; /* of all that follows */
    unsigned flags;
    JobKey alias;
    Bytes tag;
    Bytes bytes;
} StoredPiece;

bool slot_precedes(Slot a, Slot b);
uint64_t slot_hash(Slot slot);
uint64_t piece_hash(const StoredPiece *piece);

/* Returns false to stop. The piece is valid during the call. */
typedef bool PieceVisitor(void *context, const StoredPiece *piece);

/* The pieces of `key`; only those about `job`, unless that equals `key`. One that fails its hash is damage.
 */
void store_each_piece(Store *store, uint64_t view, JobKey key, JobKey job, PieceVisitor *visit,
                      void *context);
/* Only slot, hash and flags, which the index holds, for the keys from `first` to `last`. */
void store_each_slot(Store *store, uint64_t view, JobKey first, JobKey last, PieceVisitor *visit,
                     void *context);
void store_put_piece(Store *store, uint64_t view, const StoredPiece *piece, bool is_new);
void store_drop_piece(Store *store, uint64_t view, Slot slot);

/* Covers the keys up to `last_key`. `sequence` is the slot hashes in the order of the output. */
void store_put_batch(Store *store, uint64_t view, Moment stamp, JobKey last_key, Bytes footer,
                     Bytes sequence);
void store_drop_batches(Store *store, uint64_t view);
/* The batch that covered `key` in the query of that stamp: its row, or 0. `footer` may be NULL. */
int64_t store_find_batch(Store *store, uint64_t view, Moment stamp, JobKey key, Buffer *footer);
/* Valid until the transaction ends. */
Bytes store_batch_sequence(Store *store, int64_t batch);

#endif
