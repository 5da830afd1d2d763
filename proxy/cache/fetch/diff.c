#include "proxy/cache/fetch/diff.h"

#include "common/limits.h"
#include "common/memory.h"

/* A slot's value is its stored hash, with these in the lowest bits. */
enum { SLOT_SEEN = 1, SLOT_ENDED = 2, SLOT_BITS = 3 };

typedef struct {
    StagedKind kind;
    StoredPiece piece;
} Staged;

static const size_t STAGED_TEXTS[] = {offsetof(Staged, piece.tag), offsetof(Staged, piece.bytes)};
static const RecordLayout STAGED_LAYOUT = {sizeof(Staged), STAGED_TEXTS, COUNT_OF(STAGED_TEXTS)};

static uint64_t value_of(const StoredPiece *piece)
{
    return (piece->hash & ~(uint64_t)SLOT_BITS) | (piece->flags & PIECE_ENDED ? SLOT_ENDED : 0);
}

static bool recall_slot(void *context, const StoredPiece *piece)
{
    Diff *diff = context;
    *numbers_put(&diff->slots, slot_hash(piece->slot)) = value_of(piece);
    diff->stored_pieces++;
    return true;
}

static void stage(Diff *diff, StagedKind kind, const StoredPiece *piece)
{
    spool_add(&diff->staged, &(Staged){kind, *piece});
}

bool diff_has_slot(const Diff *diff, Slot slot)
{
    const uint64_t *value = numbers_find(&diff->slots, slot_hash(slot));
    return value && (*value & SLOT_SEEN);
}

/* Marks a key whose pieces are about its tasks. */
static Slot marker_of(JobKey key)
{
    return (Slot){key, JOB_NONE, 0};
}

bool diff_has_key(const Diff *diff, JobKey key)
{
    return diff_has_slot(diff, (Slot){key, key, 0}) || diff_has_slot(diff, marker_of(key));
}

static bool wants(Cutting *cutting, JobKey key)
{
    const Diff *diff = OWNER_OF(cutting, Diff, cutting);
    return diff->scope == SCOPE_USER || keys_has(&diff->covered, key);
}

static bool has(Cutting *cutting, JobKey key)
{
    return diff_has_key(OWNER_OF(cutting, Diff, cutting), key);
}

static void suspect(Cutting *cutting, JobKey key)
{
    Diff *diff = OWNER_OF(cutting, Diff, cutting);
    if (key != JOB_NONE && wants(cutting, key) && diff->suspects.count < LIMIT_JOBS_PER_VIEW)
        keys_add(&diff->suspects, key);
}

static Slot next_slot(Diff *diff, const Piece *piece)
{
    Slot slot = {piece->key, piece->job, 0};
    if (slot.key == diff->latest.key && slot.job == diff->latest.job)
        slot.nth = diff->latest.nth + 1;
    while (diff_has_slot(diff, slot))
        slot.nth++;
    diff->is_in_order = diff->is_in_order && slot_precedes(diff->latest, slot);
    diff->latest = slot;
    uint64_t hash = slot_hash(slot);
    buffer_add(&diff->sequence, (Bytes){(const char *)&hash, sizeof hash});
    return slot;
}

static void take_piece(Cutting *cutting, const Piece *piece)
{
    Diff *diff = OWNER_OF(cutting, Diff, cutting);
    diff->is_too_large = diff->is_too_large || diff->pieces >= LIMIT_JOBS_PER_VIEW;
    if (diff->is_too_large || piece->key == JOB_NONE || piece->job == JOB_NONE || !wants(cutting, piece->key))
        return;
    StoredPiece stored = {
        .slot = next_slot(diff, piece),
        .flags = (piece->ended ? PIECE_ENDED : 0) | (piece->mine ? PIECE_MINE : 0) |
                 (unsigned)piece->lifetime << PIECE_LIFETIME_SHIFT,
        .alias = piece->alias,
        .tag = piece->tag,
        .bytes = piece->bytes,
    };
    stored.hash = piece_hash(&stored);
    uint64_t *value = numbers_put(&diff->slots, slot_hash(stored.slot));
    if (!*value)
        stage(diff, STAGED_NEW, &stored);
    else if (*value != value_of(&stored))
        stage(diff, piece->ended && !(*value & SLOT_ENDED) ? STAGED_NOW_ENDED : STAGED_CHANGED, &stored);
    diff->new_pieces += !*value;
    diff->pieces++;
    diff->jobs += !stored.slot.nth;
    *value |= SLOT_SEEN;
    if (piece->job != piece->key)
        *numbers_put(&diff->slots, slot_hash(marker_of(piece->key))) = SLOT_SEEN;
    if (diff->scope == SCOPE_USER)
        keys_add(piece->ended ? &diff->ended : &diff->live, piece->job);
}

void diff_open(Diff *diff, const Task *task, const Plan *plan)
{
    *diff = (Diff){.cutting = {.wants = wants, .piece = take_piece, .suspect = suspect, .has = has},
                   .scope = task->requester.request->call.scope};
    numbers_reserve(&diff->slots, diff->scope == SCOPE_USER ? plan->view.size : plan->keys.count);
    if (plan->sweeps)
        store_each_slot(task->store, plan->view.id, 0, INT64_MAX, recall_slot, diff);
    for (size_t i = 0; i < plan->keys.count && !plan->sweeps; i++)
        store_each_slot(task->store, plan->view.id, plan->keys.items[i], plan->keys.items[i], recall_slot,
                        diff);
    diff->staged = spool_open(task->tools->runtime->path, &STAGED_LAYOUT);
}

void diff_begin_batch(Diff *diff, JobKeys covered)
{
    diff->covered = covered;
    diff->latest = marker_of(JOB_NONE);
    diff->is_in_order = true;
    diff->cutting.record_count = 0;
    buffer_resize(&diff->sequence, 0);
    buffer_resize(&diff->cutting.header, 0);
    buffer_resize(&diff->cutting.footer, 0);
}

void diff_end_batch(Diff *diff)
{
    const JobKeys *covered = &diff->covered;
    diff->records += diff->cutting.record_count;
    if (diff->cutting.header.size)
        buffer_set(&diff->header, buffer_bytes(&diff->cutting.header));
    stage(diff, STAGED_BATCH,
          &(StoredPiece){.slot.key = covered->count ? covered->items[covered->count - 1] : INT64_MAX,
                         .tag = buffer_bytes(&diff->cutting.footer),
                         .bytes = diff->is_in_order ? (Bytes){0} : buffer_bytes(&diff->sequence)});
}

bool diff_each_staged(Diff *diff, StagedVisitor *visit, void *context)
{
    for (Staged staged; spool_next(&diff->staged, &staged);)
        visit(context, staged.kind, &staged.piece);
    return !diff->staged.error;
}

void diff_release(Diff *diff)
{
    spool_release(&diff->staged);
    numbers_release(&diff->slots);
    keys_release(&diff->suspects);
    keys_release(&diff->live);
    keys_release(&diff->ended);
    buffer_release(&diff->header);
    buffer_release(&diff->sequence);
    buffer_release(&diff->cutting.header);
    buffer_release(&diff->cutting.footer);
}
