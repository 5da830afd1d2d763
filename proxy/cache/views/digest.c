#include "proxy/cache/views/digest.h"

#include "common/limits.h"

#include <unistd.h>

/* A slot's value is its stored hash, with these in the lowest bits. */
enum { SLOT_SEEN = 1, SLOT_ENDED = 2, SLOT_BITS = 3 };

typedef struct {
    StagedKind kind;
    StoredPiece piece; /* its tag and bytes follow */
} StagedHead;

static uint64_t value_of(const StoredPiece *piece)
{
    return (piece->hash & ~(uint64_t)SLOT_BITS) | (piece->flags & PIECE_ENDED ? SLOT_ENDED : 0);
}

static bool recall_slot(void *context, const StoredPiece *piece)
{
    Digest *digest = context;
    *numbers_put(&digest->slots, slot_hash(piece->slot)) = value_of(piece);
    digest->stored_pieces++;
    return true;
}

static void stage(Digest *digest, StagedKind kind, const StoredPiece *piece)
{
    StagedHead head = {kind, *piece};
    fwrite_unlocked(&head, sizeof head, 1, digest->staged);
    if (piece->tag.size)
        fwrite_unlocked(piece->tag.data, piece->tag.size, 1, digest->staged);
    if (piece->bytes.size)
        fwrite_unlocked(piece->bytes.data, piece->bytes.size, 1, digest->staged);
}

bool digest_has_slot(const Digest *digest, Slot slot)
{
    const uint64_t *value = numbers_find(&digest->slots, slot_hash(slot));
    return value && (*value & SLOT_SEEN);
}

/* Marks a key whose pieces are about its tasks. */
static Slot marker_of(JobKey key)
{
    return (Slot){key, JOB_NONE, 0};
}

bool digest_has_key(const Digest *digest, JobKey key)
{
    return digest_has_slot(digest, (Slot){key, key, 0}) || digest_has_slot(digest, marker_of(key));
}

static bool wants(Cutting *cutting, JobKey key)
{
    const Digest *digest = OWNER_OF(cutting, Digest, cutting);
    return digest->scope == SCOPE_USER || keys_has(&digest->covered, key);
}

static bool has(Cutting *cutting, JobKey key)
{
    return digest_has_key(OWNER_OF(cutting, Digest, cutting), key);
}

static void suspect(Cutting *cutting, JobKey key)
{
    Digest *digest = OWNER_OF(cutting, Digest, cutting);
    if (key != JOB_NONE && wants(cutting, key) && digest->suspects.count < LIMIT_JOBS_PER_VIEW)
        keys_add(&digest->suspects, key);
}

static Slot next_slot(Digest *digest, const Piece *piece)
{
    Slot slot = {piece->key, piece->job, 0};
    if (slot.key == digest->latest.key && slot.job == digest->latest.job)
        slot.nth = digest->latest.nth + 1;
    while (digest_has_slot(digest, slot))
        slot.nth++;
    digest->is_in_order = digest->is_in_order && slot_precedes(digest->latest, slot);
    digest->latest = slot;
    uint64_t hash = slot_hash(slot);
    buffer_add(&digest->sequence, (Bytes){(const char *)&hash, sizeof hash});
    return slot;
}

static void take_piece(Cutting *cutting, const Piece *piece)
{
    Digest *digest = OWNER_OF(cutting, Digest, cutting);
    digest->is_too_large = digest->is_too_large || digest->pieces >= LIMIT_JOBS_PER_VIEW;
    if (digest->is_too_large || piece->key == JOB_NONE || piece->job == JOB_NONE ||
        !wants(cutting, piece->key))
        return;
    StoredPiece stored = {
        .slot = next_slot(digest, piece),
        .flags = (piece->ended ? PIECE_ENDED : 0) | (piece->mine ? PIECE_MINE : 0) |
                 (unsigned)piece->lifetime << PIECE_LIFETIME_SHIFT,
        .alias = piece->alias,
        .tag = piece->tag,
        .bytes = piece->bytes,
    };
    stored.hash = piece_hash(&stored);
    uint64_t *value = numbers_put(&digest->slots, slot_hash(stored.slot));
    if (!*value)
        stage(digest, STAGED_NEW, &stored);
    else if (*value != value_of(&stored))
        stage(digest, piece->ended && !(*value & SLOT_ENDED) ? STAGED_NOW_ENDED : STAGED_CHANGED, &stored);
    digest->new_pieces += !*value;
    digest->pieces++;
    *value |= SLOT_SEEN;
    if (piece->job != piece->key)
        *numbers_put(&digest->slots, slot_hash(marker_of(piece->key))) = SLOT_SEEN;
    if (digest->scope == SCOPE_USER)
        keys_add(piece->ended ? &digest->ended : &digest->live, piece->job);
}

bool digest_open(Digest *digest, const Query *query, const Plan *plan)
{
    *digest = (Digest){.cutting = {.wants = wants, .piece = take_piece, .suspect = suspect, .has = has},
                       .scope = query->request->call.scope};
    numbers_reserve(&digest->slots, digest->scope == SCOPE_USER ? plan->view.size : plan->keys.count);
    if (plan->sweeps)
        store_each_slot(query->store, plan->view.id, 0, INT64_MAX, recall_slot, digest);
    for (size_t i = 0; i < plan->keys.count && !plan->sweeps; i++)
        store_each_slot(query->store, plan->view.id, plan->keys.items[i], plan->keys.items[i], recall_slot,
                        digest);
    int file = query_scratch_file(query);
    digest->staged = file >= 0 ? fdopen(file, "w+") : NULL;
    if (file >= 0 && !digest->staged)
        close(file);
    return digest->staged;
}

void digest_begin_batch(Digest *digest, JobKeys covered)
{
    digest->covered = covered;
    digest->latest = marker_of(JOB_NONE);
    digest->is_in_order = true;
    digest->cutting.record_count = 0;
    buffer_resize(&digest->sequence, 0);
    buffer_resize(&digest->cutting.header, 0);
    buffer_resize(&digest->cutting.footer, 0);
}

void digest_end_batch(Digest *digest)
{
    const JobKeys *covered = &digest->covered;
    digest->records += digest->cutting.record_count;
    if (digest->cutting.header.size)
        buffer_set(&digest->header, buffer_bytes(&digest->cutting.header));
    stage(digest, STAGED_BATCH,
          &(StoredPiece){.slot.key = covered->count ? covered->items[covered->count - 1] : INT64_MAX,
                         .tag = buffer_bytes(&digest->cutting.footer),
                         .bytes = digest->is_in_order ? (Bytes){0} : buffer_bytes(&digest->sequence)});
}

bool digest_each_staged(Digest *digest, StagedVisitor *visit, void *context)
{
    FILE *file = digest->staged;
    bool is_sound = fflush(file) == 0 && !ferror(file) && fseeko(file, 0, SEEK_SET) == 0;
    Buffer contents = {0};
    for (StagedHead head = {0}; is_sound && fread_unlocked(&head, sizeof head, 1, file) == 1;) {
        StoredPiece *piece = &head.piece;
        size_t size = piece->tag.size + piece->bytes.size;
        char *room = buffer_reserve(&contents, size);
        piece->tag.data = room;
        piece->bytes.data = room + piece->tag.size;
        is_sound = fread_unlocked(room, 1, size, file) == size;
        if (is_sound)
            visit(context, head.kind, piece);
    }
    buffer_release(&contents);
    return is_sound && !ferror(file);
}

void digest_release(Digest *digest)
{
    if (digest->staged)
        fclose(digest->staged);
    numbers_release(&digest->slots);
    keys_release(&digest->suspects);
    keys_release(&digest->live);
    keys_release(&digest->ended);
    buffer_release(&digest->header);
    buffer_release(&digest->sequence);
    buffer_release(&digest->cutting.header);
    buffer_release(&digest->cutting.footer);
}
