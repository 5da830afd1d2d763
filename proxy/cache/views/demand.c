#include "proxy/cache/views/demand.h"

#include "proxy/cache/core.h"
#include "proxy/cache/roster.h"
#include "proxy/cache/validity.h"
#include "proxy/cache/views/bulk.h"
#include "proxy/cache/views/check.h"

enum {
    /* What a server does for one more call, it does for about this many jobs of a bulk command. */
    JOBS_PER_CALL = 1000,
    RECORDS_PER_CALL = 200,
    FEWEST_CALLS_FOR_A_DUMP = 3,
    SMALL_VIEW = 2000,
    /* Discovery follows this many misses. When it gains little, the next waits for more. */
    BEARABLE_MISSES = 2,
    USEFUL_GAIN = 4,
    MOST_WISHES = 4 * LIMIT_IDS_PER_CALL,
};

static bool is_busy(const View *view)
{
    return view->misses.calls.count >= FEWEST_CALLS_FOR_A_DUMP + view->records / RECORDS_PER_CALL;
}

void demand_note_call(View *view, const Caller *caller)
{
    Misses *misses = &view->misses;
    if (caller->round > misses->round) {
        bool was_busy = is_busy(view);
        numbers_release(&misses->calls);
        *misses = (Misses){.round = caller->round, .bearable = BEARABLE_MISSES, .was_busy = was_busy};
    }
    if (caller->request->call.scope == SCOPE_CLUSTER && !is_busy(view))
        numbers_put(&misses->calls, caller->request->whole_id);
}

void demand_wish(View *view, const Call *call)
{
    if (call->scope == SCOPE_USER)
        return;
    if (view->wishes.count > MOST_WISHES) {
        keys_sort(&view->wishes);
        view->wishes.count = view->wishes.count > MOST_WISHES / 2 ? 0 : view->wishes.count;
    }
    for (size_t i = 0; i < call->operand_count; i++)
        keys_add(&view->wishes, call->operands[i].key);
}

typedef struct {
    Query query;
    View *view; /* for the loop alone */
    BulkOrder order;
    size_t gained;
} BulkQuery;

static void prepare_bulk(Query *query)
{
    BulkQuery *bulk = (BulkQuery *)query;
    View *view = bulk->view;
    /* Where a site's words for "none of these" are not understood, a job that is found avoids them. */
    bool needs_company = view->trust.worded_kind || view->subject.backoff;
    bulk->order = (BulkOrder){.wishes = view->wishes,
                              .sweeps = view->swept < view->sweep_after || needs_company,
                              .discovers = view->discovers,
                              .tries_variant = query->began > view->try_variant_at};
    keys_sort(&bulk->order.wishes);
    view->wishes = (JobKeys){0};
    view->discovers = false;
}

static void fetch_bulk(Query *query)
{
    BulkQuery *bulk = (BulkQuery *)query;
    bulk->gained = bulk_fetch(query, &bulk->order);
}

static void finish_bulk(Query *query)
{
    const BulkQuery *bulk = (BulkQuery *)query;
    View *view = bulk->view;
    if (query->verdict != VERDICT_DATA)
        return;
    view->fetched = query->began;
    if (bulk->order.sweeps) {
        view->swept = query->began;
        view->misses.outdated = 0;
        view->try_variant_at = bulk->order.tries_variant ? query->began + HOUR : view->try_variant_at;
    }
    if (bulk->order.discovers) {
        view->misses.unexplained = 0;
        view->misses.bearable =
            bulk->gained < USEFUL_GAIN ? USEFUL_GAIN * view->misses.bearable : BEARABLE_MISSES;
    }
}

static void release_bulk(Query *query)
{
    keys_release(&((BulkQuery *)query)->order.wishes);
}

static Subject *start_bulk(View *view, const Caller *caller)
{
    static const TaskKind KIND = {.size = sizeof(BulkQuery),
                                  .uses_store = true,
                                  .is_refresh = true,
                                  .prepare = prepare_bulk,
                                  .work = fetch_bulk,
                                  .finish = finish_bulk,
                                  .release = release_bulk};
    Request *request = caller->request;
    const Call *call = &request->call;
    bool needs_roster = view->discovers && call->scope != SCOPE_USER && !call->reads_files;
    Subject *roster = needs_roster ? roster_discover(caller->cache, request, caller->round) : NULL;
    if (roster)
        return roster;
    Query *query = query_start(caller->cache, &KIND, request, &view->subject,
                               call->reads_files ? COST_FILES : COST_TOKEN, RANK_BULK);
    ((BulkQuery *)query)->view = view;
    return &view->subject;
}

static void count_miss(View *view, Caller *caller, Lacks lacks)
{
    if (caller->was_counted)
        return;
    caller->was_counted = true;
    view->misses.outdated += (lacks & (LACKS_ROUND | LACKS_NEWS)) == LACKS_NEWS;
    view->misses.unexplained += caller->is_unexplained;
    view->discovers =
        view->discovers || (caller->is_unexplained && view->misses.unexplained >= view->misses.bearable);
}

static bool needs_sweep(const View *view, const Caller *caller, Lacks lacks)
{
    Lacks by_age = lacks_by_age(caller, &view->subject, view->swept, KEEP_USUAL);
    bool many_are_outdated = (lacks & LACKS_NEWS) && view->misses.outdated > view->size / JOBS_PER_CALL;
    switch (caller->request->call.scope) {
    case SCOPE_CLUSTER:
        return (by_age & LACKS_ROUND) && (is_busy(view) || view->misses.was_busy);
    case SCOPE_USER:
        return by_age || many_are_outdated || (view->discovers && caller->is_unexplained);
    default:
        /* A new job need not wait for a large sweep that nobody else has asked for. */
        return many_are_outdated ||
               (by_age && ((lacks & (LACKS_ROUND | LACKS_NEWS)) || view->size <= SMALL_VIEW ||
                           caller->arrived - view->swept > HOUR));
    }
}

static Subject *demand_check(View *view, Caller *caller)
{
    if (caller->was_checked)
        return NULL;
    if (!view->subject.query) {
        check_start(view, caller);
        caller->was_checked = true;
    }
    return &view->subject;
}

Subject *demand_query(View *view, Caller *caller, Lacks lacks)
{
    Subject *subject = &view->subject;
    const Call *call = &caller->request->call;
    bool was_served = caller->wished && view->fetched > caller->wished;
    bool needs_bulk =
        lacks != LACKS_TRUST && !was_served && (lacks & (LACKS_SLICE | LACKS_ROUND)) != LACKS_SLICE;
    if (needs_bulk) {
        demand_wish(view, call);
        count_miss(view, caller, lacks);
        caller->wished = caller->wished ? caller->wished : clock_now();
    }
    if (!subject->query && subject_is_failing(subject))
        return subject->failure == VERDICT_FAILED ? subject : NULL;
    if (!needs_bulk)
        return lacks == LACKS_TRUST ? demand_check(view, caller) : NULL;
    bool sweeps = needs_sweep(view, caller, lacks);
    if (!sweeps && call->scope != SCOPE_IDS)
        return NULL;
    /* Any sweep after the present one will do. If that is running and does not, the caller is back. */
    if (sweeps)
        view->sweep_after = view->swept + 1;
    return subject->query ? subject : start_bulk(view, caller);
}
