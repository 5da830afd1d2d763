#include "proxy/cache/fetch/publish.h"

#include "common/memory.h"
#include "proxy/cache/fetch/compare.h"
#include "proxy/cache/fetch/submit_grace.h"

#include <stdlib.h>

/* Where every record ticks, this many are read again to see whether a job has changed. */
enum { MOST_COMPARED = 64 };

typedef struct {
    BulkFindings *findings;
    size_t compared;
    const StoredPiece *incoming;
    Task *task;
    Store *store;
    const Plan *plan;
    Diff *diff;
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
    publishing->findings->shows_change = true;
    store_note_existed(publishing->store, &publishing->sighting, job);
    store_note_live(publishing->store, &publishing->sighting, job, false);
}

static bool compare_with_stored(void *context, const StoredPiece *stored)
{
    const Publishing *publishing = context;
    const Request *request = publishing->task->requester.request;
    const StoredPiece *piece = publishing->incoming;
    if (slot_hash(stored->slot) == slot_hash(piece->slot))
        publishing->findings->shows_change = !outputs_show_same_state(request, stored->tag, piece->tag) ||
                                             !outputs_show_same_state(request, stored->bytes, piece->bytes);
    return slot_precedes(stored->slot, piece->slot);
}

static void look_for_change(Publishing *publishing, const StoredPiece *piece)
{
    publishing->incoming = piece;
    if (!publishing->findings->shows_change && publishing->compared++ < MOST_COMPARED)
        store_each_piece(publishing->store, publishing->plan->view.id, piece->slot.key, piece->slot.job,
                         compare_with_stored, publishing);
}

static void write_staged(void *context, StagedKind kind, const StoredPiece *piece)
{
    Publishing *publishing = context;
    uint64_t view = publishing->plan->view.id;
    if (kind == STAGED_BATCH) {
        store_put_batch(publishing->store, view, publishing->task->began, piece->slot.key, piece->tag,
                        piece->bytes);
        return;
    }
    if (keys_has(&publishing->diff->suspects, piece->slot.key))
        return;
    if (kind == STAGED_CHANGED)
        look_for_change(publishing, piece);
    store_put_piece(publishing->store, view, piece, kind == STAGED_NEW);
    if (kind == STAGED_NOW_ENDED)
        note_was_live(publishing, piece->slot.job);
    (piece->flags & PIECE_ENDED ? store_note_ended : store_note_live)(
        publishing->store, &publishing->sighting, piece->slot.job, piece->flags & PIECE_MINE);
}

static bool collect_vanished(void *context, const StoredPiece *piece)
{
    Publishing *publishing = context;
    if (diff_has_slot(publishing->diff, piece->slot))
        return true;
    publishing->vanished = make_room(publishing->vanished, publishing->vanished_count,
                                     &publishing->vanished_capacity, sizeof *piece);
    publishing->vanished[publishing->vanished_count++] = *piece;
    return true;
}

static bool was_looked_for(const Publishing *publishing, JobKey key)
{
    return publishing->tells_ends && !keys_has(&publishing->diff->suspects, key) &&
           (publishing->diff->scope == SCOPE_USER || keys_has(&publishing->plan->keys, key));
}

/* An array's own record may give way to those of its tasks. */
static void drop_piece(const Publishing *publishing, const StoredPiece *piece)
{
    Slot slot = piece->slot;
    store_drop_piece(publishing->store, publishing->plan->view.id, slot);
    if (slot.nth || !was_looked_for(publishing, slot.key) ||
        (!job_is_task(slot.job) && diff_has_key(publishing->diff, slot.key)))
        return;
    if (!(piece->flags & PIECE_ENDED))
        note_was_live(publishing, slot.job);
    store_note_gone(publishing->store, &publishing->sighting, slot.job, true);
}

static void drop_vanished(Publishing *publishing)
{
    const Plan *plan = publishing->plan;
    const Diff *diff = publishing->diff;
    if (diff->pieces - diff->new_pieces == diff->stored_pieces)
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

static void write_members(const Publishing *publishing)
{
    const Plan *plan = publishing->plan;
    const JobKeys *renewed = plan->sweeps ? &plan->fresh : &plan->keys;
    const JobKeys *suspects = &publishing->diff->suspects;
    for (size_t i = 0; i < plan->dropped.count; i++)
        store_drop_member(publishing->store, plan->view.id, plan->dropped.items[i]);
    for (size_t i = 0; i < renewed->count; i++)
        store_put_member(publishing->store, plan->view.id, renewed->items[i], publishing->task->began, false);
    for (size_t i = 0; i < suspects->count; i++)
        store_put_member(publishing->store, plan->view.id, suspects->items[i], publishing->task->began, true);
}

static void note_absences(const Publishing *publishing)
{
    const Plan *plan = publishing->plan;
    Diff *diff = publishing->diff;
    for (size_t i = 0; i < plan->keys.count; i++) {
        JobKey key = plan->keys.items[i];
        if (diff_has_key(diff, key) || keys_has(&diff->suspects, key))
            continue;
        if (diff->scope == SCOPE_IDS)
            store_note_denied(publishing->store, &publishing->sighting, key);
        else
            store_note_gone(publishing->store, &publishing->sighting, key, keys_has(&plan->fresh, key));
    }
    if (diff->scope == SCOPE_USER) {
        for (size_t i = 0; i < diff->suspects.count; i++)
            keys_add(&diff->live, diff->suspects.items[i]);
        keys_sort(&diff->live);
        keys_sort(&diff->ended);
        store_note_listing(publishing->store, &publishing->sighting,
                           &(ListedJobs){&diff->live, &diff->ended, .all_mine = true});
    }
    publishing->findings->lacks_new_job = submit_grace_is_open(publishing->task, SUBMIT_GRACE_BY_ID);
}

static void write_view(const Publishing *publishing, unsigned variant)
{
    const Plan *plan = publishing->plan;
    const Diff *diff = publishing->diff;
    StoredView view = plan->view;
    view.revised = clock_now();
    view.size += plan->fresh.count;
    if (diff->header.size || variant != view.variant)
        view.header = diff->header;
    view.variant = variant;
    if (plan->sweeps) {
        view.swept = publishing->task->began;
        view.size = diff->scope == SCOPE_USER ? diff->pieces : plan->keys.count;
        view.records = diff->records;
    }
    store_put_view(publishing->store, &view);
}

static void write_all_of(Publishing *publishing, unsigned variant)
{
    if (publishing->plan->sweeps)
        store_drop_batches(publishing->store, publishing->plan->view.id);
    drop_vanished(publishing);
    if (!diff_each_staged(publishing->diff, write_staged, publishing))
        store_fail(publishing->store, STORE_FAILED, "there is no room beside it for the changed records");
    write_members(publishing);
    if (publishing->tells_ends)
        note_absences(publishing);
    write_view(publishing, variant);
}

Publication publish_bulk(ClusterTask *base, const Plan *plan, Diff *diff, unsigned variant,
                         BulkFindings *findings)
{
    Task *task = &base->task;
    Publishing publishing = {.findings = findings,
                             .task = task,
                             .store = task->store,
                             .plan = plan,
                             .diff = diff,
                             .sighting = cluster_task_sighting(base, true),
                             .tells_ends = !task->requester.request->call.accounting};
    keys_sort(&diff->suspects);
    task_begin_writing(task);
    StoredView stored = store_view(task->store, plan->view.id);
    bool is_current = stored.revised == plan->view.revised;
    buffer_release(&stored.header);
    findings->keys = plan->keys.count;
    findings->jobs = diff->jobs;
    findings->records = diff->records;
    findings->swept = plan->sweeps;
    if (is_current)
        write_all_of(&publishing, variant);
    return !task_end_transaction(task) ? PUBLISH_FAILED : is_current ? PUBLISHED : PUBLISH_OUTDATED;
}

Publication publish_suspects(Task *task, const JobKeys *suspects)
{
    task_begin_writing(task);
    StoredView view = store_view(task->store, task->requester.request->view_id);
    view.revised = clock_now();
    store_put_view(task->store, &view);
    for (size_t i = 0; i < suspects->count; i++)
        store_put_member(task->store, view.id, suspects->items[i], task->began, true);
    buffer_release(&view.header);
    return task_end_transaction(task) ? PUBLISHED : PUBLISH_FAILED;
}
