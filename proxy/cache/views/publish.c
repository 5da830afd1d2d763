#include "proxy/cache/views/publish.h"

#include "common/memory.h"
#include "proxy/cache/lag.h"

#include <stdlib.h>

typedef struct {
    Query *query;
    Store *store;
    const Plan *plan;
    Digest *digest;
    Sighting sighting;
    bool tells_ends; /* whether a job that is missing has left the scheduler */
    StoredPiece *vanished;
    size_t vanished_count;
    size_t vanished_capacity;
} Publishing;

/*
 * Only the first sight of an end counts, but another format may have shown it too early. This view had the
 * job as live until now, so others may still have.
 */
static void note_was_live(const Publishing *publishing, JobKey job)
{
    store_note_existed(publishing->store, &publishing->sighting, job);
    store_note_live(publishing->store, &publishing->sighting, job, false);
}

static void write_staged(void *context, StagedKind kind, const StoredPiece *piece)
{
    const Publishing *publishing = context;
    uint64_t view = publishing->plan->view.id;
    if (kind == STAGED_BATCH) {
        store_put_batch(publishing->store, view, publishing->query->began, piece->slot.key, piece->tag,
                        piece->bytes);
        return;
    }
    if (keys_has(&publishing->digest->suspects, piece->slot.key))
        return;
    store_put_piece(publishing->store, view, piece, kind == STAGED_NEW);
    if (kind == STAGED_NOW_ENDED)
        note_was_live(publishing, piece->slot.job);
    (piece->flags & PIECE_ENDED ? store_note_ended : store_note_live)(
        publishing->store, &publishing->sighting, piece->slot.job, piece->flags & PIECE_MINE);
}

static bool collect_vanished(void *context, const StoredPiece *piece)
{
    Publishing *publishing = context;
    if (digest_has_slot(publishing->digest, piece->slot))
        return true;
    publishing->vanished = make_room(publishing->vanished, publishing->vanished_count,
                                     &publishing->vanished_capacity, sizeof *piece);
    publishing->vanished[publishing->vanished_count++] = *piece;
    return true;
}

static bool was_looked_for(const Publishing *publishing, JobKey key)
{
    return publishing->tells_ends && !keys_has(&publishing->digest->suspects, key) &&
           (publishing->digest->scope == SCOPE_USER || keys_has(&publishing->plan->keys, key));
}

/* An array's own record may give way to those of its tasks. */
static void drop_piece(const Publishing *publishing, const StoredPiece *piece)
{
    Slot slot = piece->slot;
    store_drop_piece(publishing->store, publishing->plan->view.id, slot);
    if (slot.nth || !was_looked_for(publishing, slot.key) ||
        (!job_is_task(slot.job) && digest_has_key(publishing->digest, slot.key)))
        return;
    if (!(piece->flags & PIECE_ENDED))
        note_was_live(publishing, slot.job);
    store_note_gone(publishing->store, &publishing->sighting, slot.job, true);
}

static void drop_vanished(Publishing *publishing)
{
    const Plan *plan = publishing->plan;
    const Digest *digest = publishing->digest;
    if (digest->pieces - digest->new_pieces == digest->stored_pieces)
        return;
    if (plan->sweeps)
        store_each_slot(publishing->store, plan->view.id, 0, INT64_MAX, collect_vanished, publishing);
    for (size_t i = 0; i < plan->keys.count && !plan->sweeps; i++)
        store_each_slot(publishing->store, plan->view.id, plan->keys.items[i], plan->keys.items[i],
                        collect_vanished, publishing);
    for (size_t i = 0; i < publishing->vanished_count; i++)
        drop_piece(publishing, &publishing->vanished[i]);
    free(publishing->vanished);
}

static void write_watches(const Publishing *publishing)
{
    const Plan *plan = publishing->plan;
    const JobKeys *renewed = plan->sweeps ? &plan->fresh : &plan->keys;
    const JobKeys *suspects = &publishing->digest->suspects;
    for (size_t i = 0; i < plan->dropped.count; i++)
        store_drop_watch(publishing->store, plan->view.id, plan->dropped.items[i]);
    for (size_t i = 0; i < renewed->count; i++)
        store_put_watch(publishing->store, plan->view.id, renewed->items[i], publishing->query->began, false);
    for (size_t i = 0; i < suspects->count; i++)
        store_put_watch(publishing->store, plan->view.id, suspects->items[i], publishing->query->began, true);
}

static void note_absences(const Publishing *publishing)
{
    const Plan *plan = publishing->plan;
    Digest *digest = publishing->digest;
    for (size_t i = 0; i < plan->keys.count; i++) {
        JobKey key = plan->keys.items[i];
        if (!digest_has_key(digest, key) && !keys_has(&digest->suspects, key))
            store_note_gone(publishing->store, &publishing->sighting, key, keys_has(&plan->fresh, key));
    }
    if (digest->scope == SCOPE_USER) {
        for (size_t i = 0; i < digest->suspects.count; i++)
            keys_add(&digest->live, digest->suspects.items[i]);
        keys_sort(&digest->live);
        keys_sort(&digest->ended);
        store_note_census(publishing->store, &publishing->sighting,
                          &(Census){&digest->live, &digest->ended, .all_mine = true});
    }
    if (publishing->query->request->dialect->accounting_file)
        lag_settle(publishing->query, LAG_OF_A_JOB);
}

static void write_view(const Publishing *publishing, unsigned variant)
{
    const Plan *plan = publishing->plan;
    const Digest *digest = publishing->digest;
    StoredView view = plan->view;
    view.revised = clock_now();
    view.size += plan->fresh.count;
    if (digest->header.size || variant != view.variant)
        view.header = digest->header;
    view.variant = variant;
    if (plan->sweeps) {
        view.swept = publishing->query->began;
        view.size = digest->scope == SCOPE_USER ? digest->pieces : plan->keys.count;
        view.records = digest->records;
    }
    store_put_view(publishing->store, &view);
}

static void write_all_of(Publishing *publishing, unsigned variant)
{
    if (publishing->plan->sweeps)
        store_drop_batches(publishing->store, publishing->plan->view.id);
    drop_vanished(publishing);
    if (!digest_each_staged(publishing->digest, write_staged, publishing))
        store_fail(publishing->store, STORE_FAILED, "there is no room beside it for the changed records");
    write_watches(publishing);
    if (publishing->tells_ends)
        note_absences(publishing);
    write_view(publishing, variant);
}

Publication publish_bulk(Query *query, const Plan *plan, Digest *digest, unsigned variant)
{
    Publishing publishing = {.query = query,
                             .store = query->store,
                             .plan = plan,
                             .digest = digest,
                             .sighting = {query->request->cluster, query->began, clock_now()},
                             .tells_ends = !query->request->call.accounting};
    keys_sort(&digest->suspects);
    query_begin_writing(query);
    StoredView stored = store_view(query->store, plan->view.id);
    bool is_current = stored.revised == plan->view.revised;
    buffer_release(&stored.header);
    if (is_current)
        write_all_of(&publishing, variant);
    return !query_end_transaction(query) ? PUBLISH_FAILED : is_current ? PUBLISHED : PUBLISH_OUTDATED;
}

Publication publish_suspects(Query *query, const JobKeys *suspects)
{
    query_begin_writing(query);
    StoredView view = store_view(query->store, query->request->view_id);
    view.revised = clock_now();
    store_put_view(query->store, &view);
    for (size_t i = 0; i < suspects->count; i++)
        store_put_watch(query->store, view.id, suspects->items[i], query->began, true);
    buffer_release(&view.header);
    return query_end_transaction(query) ? PUBLISHED : PUBLISH_FAILED;
}
