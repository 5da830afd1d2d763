#include "proxy/cache/fetch/slice.h"

#include "common/limits.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Slice *slice;
    Store *store;
    const Invalidations *invalidations;
    const Request *request;
    size_t operand;
    int64_t batch; /* of the first operand that was found */
} Gathering;

static void worsen(Slice *slice, SliceState state)
{
    slice->state = state > slice->state ? state : slice->state;
}

/* The bytes get their addresses once `contents` has stopped moving. */
static bool take_piece(void *context, const StoredPiece *stored)
{
    const Gathering *gathering = context;
    Slice *slice = gathering->slice;
    Selection *selection = &slice->selection;
    if (slice->contents.size + stored->bytes.size + selection->count * sizeof(Selected) > LIMIT_SLICE_BYTES) {
        worsen(slice, SLICE_IMPOSSIBLE);
        return false;
    }
    buffer_add(&slice->contents, stored->tag);
    buffer_add(&slice->contents, stored->bytes);
    selection->pieces = make_room(selection->pieces, selection->count, &slice->capacity, sizeof(Selected));
    slice->slots = make_room(slice->slots, selection->count, &slice->slot_capacity, sizeof(Slot));
    slice->slots[selection->count] = stored->slot;
    selection->pieces[selection->count++] = (Selected){
        .piece = {.key = stored->slot.key,
                  .job = stored->slot.job,
                  .alias = stored->alias,
                  .ended = stored->flags & PIECE_ENDED,
                  .mine = stored->flags & PIECE_MINE,
                  .lifetime = (Lifetime)(stored->flags >> PIECE_LIFETIME_SHIFT),
                  .tag.size = stored->tag.size,
                  .bytes.size = stored->bytes.size},
        .operand = gathering->operand,
        .rank = stored->slot.nth,
    };
    return true;
}

static int compare_slots(const void *a, const void *b)
{
    const Slot *left = a;
    const Slot *right = b;
    return slot_precedes(*right, *left) - slot_precedes(*left, *right);
}

/* A batch that came in the order of its slots stores no sequence. */
static void find_places(Bytes sequence, const Slot *slots, size_t count, NumberTable *places)
{
    for (size_t i = 0; i < count; i++)
        numbers_put(places, slot_hash(slots[i]));
    for (size_t i = 0; i < sequence.size / sizeof(uint64_t); i++) {
        uint64_t hash = 0;
        memcpy(&hash, sequence.data + i * sizeof hash, sizeof hash);
        uint64_t *place = numbers_find(places, hash);
        if (place)
            *place = i + 1;
    }
    if (sequence.size)
        return;
    Slot *sorted = memcpy(allocate(count * sizeof *slots), slots, count * sizeof *slots);
    qsort(sorted, count, sizeof *sorted, compare_slots);
    for (size_t i = 0; i < count; i++)
        *numbers_put(places, slot_hash(sorted[i])) = i + 1;
    free(sorted);
}

/* Ranks the pieces from `first` on. Those of one job are in order as they are. */
static void rank_pieces(const Gathering *gathering, size_t first, int64_t batch)
{
    Slice *slice = gathering->slice;
    const Slot *slots = slice->slots;
    size_t end = slice->selection.count;
    size_t alike = first;
    while (alike < end && slots[alike].key == slots[first].key && slots[alike].job == slots[first].job)
        alike++;
    if (alike == end)
        return;
    NumberTable places = {0};
    find_places(store_batch_sequence(gathering->store, batch), slots + first, end - first, &places);
    for (size_t i = first; i < end; i++) {
        slice->selection.pieces[i].rank = (size_t)*numbers_put(&places, slot_hash(slots[i]));
        if (!slice->selection.pieces[i].rank)
            worsen(slice, SLICE_IMPOSSIBLE);
    }
    numbers_release(&places);
}

static Facts facts_of(const Gathering *gathering, JobKey job)
{
    Facts facts =
        invalidations_facts(gathering->invalidations, gathering->store, gathering->request->cluster, job);
    if (facts.mine || job == job_family(job))
        return facts;
    return invalidations_facts(gathering->invalidations, gathering->store, gathering->request->cluster,
                               job_family(job));
}

static void miss_operand(const Gathering *gathering, const Operand *operand)
{
    Slice *slice = gathering->slice;
    worsen(slice, SLICE_UNCOVERED);
    Facts facts = facts_of(gathering, operand->job);
    Moment known = facts.submitted ? facts.submitted : facts.seen ? facts.seen : facts.ended;
    slice->has_submitted |= facts.submitted != 0;
    slice->has_stranger |= !facts.mine;
    slice->has_passed_over |=
        gathering->request->call.scope == SCOPE_USER && known && known < slice->view.swept;
}

static void place_found_operand(Gathering *gathering, const Operand *operand, size_t first)
{
    Slice *slice = gathering->slice;
    int64_t batch = store_find_batch(gathering->store, slice->view.id, slice->stamps[gathering->operand],
                                     operand->key, gathering->batch ? NULL : &slice->footer);
    gathering->batch = gathering->batch ? gathering->batch : batch;
    if (!batch)
        worsen(slice, SLICE_UNCOVERED);
    else if (!gathering->request->call.ordered)
        rank_pieces(gathering, first, batch);
    else if (batch != gathering->batch)
        worsen(slice, SLICE_SCATTERED);
}

static void gather_operand(Gathering *gathering)
{
    Slice *slice = gathering->slice;
    const Call *call = &gathering->request->call;
    const Operand *operand = &call->operands[gathering->operand];
    Member member = store_member(gathering->store, slice->view.id, operand->key);
    if (member.suspect) {
        worsen(slice, SLICE_IMPOSSIBLE);
        return;
    }
    if (call->scope == SCOPE_USER ? !slice->view.swept : !member.exists) {
        miss_operand(gathering, operand);
        return;
    }
    slice->stamps[gathering->operand] = later_of(slice->view.swept, member.stamp);
    size_t first = slice->selection.count;
    store_each_piece(gathering->store, slice->view.id, operand->key, operand->job, take_piece, gathering);
    if (slice->selection.count > first) {
        place_found_operand(gathering, operand, first);
        return;
    }
    Facts facts = facts_of(gathering, operand->job);
    slice->was_mine[gathering->operand] = facts.mine;
    /* Any id that is not among the user's jobs may be another user's, also one that used to be the user's. */
    if (call->scope == SCOPE_USER || (call->scope == SCOPE_CLUSTER && !facts.mine && !facts.seen))
        miss_operand(gathering, operand);
}

static int compare_selected(const void *a, const void *b)
{
    const Selected *left = a;
    const Selected *right = b;
    if (left->operand != right->operand)
        return left->operand < right->operand ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

static void complete_selection(Slice *slice)
{
    Selection *selection = &slice->selection;
    const char *next = buffer_text(&slice->contents);
    for (size_t i = 0; i < selection->count; i++) {
        Piece *piece = &selection->pieces[i].piece;
        piece->tag.data = next;
        piece->bytes.data = next + piece->tag.size;
        next = piece->bytes.data + piece->bytes.size;
    }
    if (selection->count > 1)
        qsort(selection->pieces, selection->count, sizeof(Selected), compare_selected);
    selection->header = buffer_bytes(&slice->view.header);
    selection->footer = buffer_bytes(&slice->footer);
    selection->variant = slice->view.variant;
    selection->was_mine = slice->was_mine;
}

Slice slice_gather(Store *store, const Invalidations *invalidations, const Request *request)
{
    const Call *call = &request->call;
    Slice slice = {.view = store_view(store, request->view_id),
                   .stamps = allocate(call->operand_count * sizeof(Moment)),
                   .was_mine = allocate(call->operand_count * sizeof(bool))};
    Gathering gathering = {
        .slice = &slice, .store = store, .invalidations = invalidations, .request = request};
    for (; gathering.operand < call->operand_count && slice.state != SLICE_IMPOSSIBLE; gathering.operand++)
        gather_operand(&gathering);
    if (slice.state == SLICE_COMPLETE && !slice.selection.count &&
        !store_find_batch(store, slice.view.id, slice.stamps[0], call->operands[0].key, &slice.footer))
        worsen(&slice, SLICE_UNCOVERED);
    if (slice.state == SLICE_COMPLETE && call->ordered)
        rank_pieces(&gathering, 0, gathering.batch);
    if (slice.state == SLICE_COMPLETE)
        complete_selection(&slice);
    else
        slice.selection.count = 0;
    return slice;
}

void slice_release(Slice *slice)
{
    free(slice->selection.pieces);
    free(slice->slots);
    free(slice->stamps);
    free(slice->was_mine);
    buffer_release(&slice->view.header);
    buffer_release(&slice->contents);
    buffer_release(&slice->footer);
}
