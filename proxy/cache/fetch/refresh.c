#include "proxy/cache/fetch/refresh.h"

#include "proxy/cache/fetch/bulk.h"
#include "proxy/cache/fetch/submit_grace.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    ClusterTask base;
    BulkOrder order;
    uint64_t changes;
    BulkFindings findings;
    Whole failure;
} ViewRefresh;

static bool takes_several_ids(const Request *request)
{
    const JobKey keys[] = {job_plain(1), job_plain(2)};
    Command command = {0};
    size_t taken = request->dialect->bulk_command(&request->invocation, &request->call, 0, keys, 2, &command);
    command_release(&command);
    return taken > 1;
}

static size_t most_bets(const ViewRefresh *refresh, const View *view)
{
    const Task *task = &refresh->base.task;
    if (view->is_rationed)
        return MOST_WATCHED_JOBS;
    if (refresh->base.is_cold_start)
        return SMALL_SIZE;
    Cost savings = task->lane == LANE_SERVER ? refresh->base.cluster->savings : INT32_MAX;
    return cost_allows_bets(request_tariff(task->requester.request, QUERY_BULK), demand_ids(&view->demand),
                            savings / (Cost)view->jobs_per_id);
}

static void prepare(Task *task)
{
    ViewRefresh *refresh = (ViewRefresh *)task;
    const Cluster *cluster = refresh->base.cluster;
    View *view = (View *)task->entry;
    /* Where a site's words for "none of these" are not understood, a job that is found avoids them. */
    bool needs_company = view->trust.worded_kind || view->entry.backoff;
    BulkOrder *order = &refresh->order;
    *order = (BulkOrder){.wishes = view->wishes,
                         .most_bets = most_bets(refresh, view),
                         .guesses = order->guesses,
                         .recent_ids = cluster->fetcher->recent_ids,
                         .sweeps = view->swept < view->sweep_after || needs_company,
                         .tries_variant = task->began > view->try_variant_at};
    keys_sort(&order->wishes);
    job_states_changed_since(&cluster->states, view->fetched, &order->changed);
    if (task->requester.request->call.accounting)
        job_states_changed_since(&cluster->states, view->fetched - STATE_LAG, &order->lagging);
    order->lagging.count = smaller(order->lagging.count, order->most_bets);
    order->read_ahead = smaller(demand_read_ahead(&view->demand), order->most_bets);
    order->expired_before = task->began - task->requester.settings.interval / 2;
    refresh->changes = cluster_changes(cluster);
    view->wishes = (JobKeys){0};
}

static void work(Task *task)
{
    ViewRefresh *refresh = (ViewRefresh *)task;
    const Request *request = task->requester.request;
    if (request->call.scope == SCOPE_IDS && !takes_several_ids(request))
        refresh->order.most_bets = 0;
    refresh->findings = bulk_fetch(&refresh->base, &refresh->order);
}

static void note_sweep(const ViewRefresh *refresh, View *view)
{
    Cluster *cluster = refresh->base.cluster;
    const Task *task = &refresh->base.task;
    Scope scope = task->requester.request->call.scope;
    view->swept = task->began;
    view->changes_taken = refresh->changes;
    view->try_variant_at = refresh->order.tries_variant ? task->began + HOUR : view->try_variant_at;
    demand_note_sweep(&view->demand);
    if (scope == SCOPE_IDS)
        return;
    size_t jobs = view->jobs_loaded =
        scope == SCOPE_USER ? refresh->findings.jobs : refresh->findings.records;
    cluster_measure(cluster, scope == SCOPE_USER ? &cluster->own_jobs : &cluster->all_jobs,
                    (Size){jobs, jobs});
}

static void note_findings(const ViewRefresh *refresh, View *view)
{
    const BulkFindings *findings = &refresh->findings;
    const Task *task = &refresh->base.task;
    view->fetched = task->began;
    if (task->requester.request->call.scope == SCOPE_IDS && findings->keys)
        view->jobs_per_id = findings->jobs > findings->keys ? findings->jobs / findings->keys : 1;
    if (findings->swept)
        note_sweep(refresh, view);
    else
        view->changes_taken =
            (uint64_t)earlier_of((int64_t)(view->changes_taken + findings->keys), (int64_t)refresh->changes);
    if (findings->guessed)
        refresh->base.cluster->looked_large =
            demand_note_guess(&view->demand, findings->guessed_right, findings->guessed) ? task->began : 0;
    if (findings->shows_change)
        refresh->base.cluster->stirred = task->began;
    if (findings->lacks_new_job)
        submit_grace_look_up(&refresh->base);
}

/* A failure that prints no record and names no job is what a call for any one job would have had. */
static bool is_failure_of_all(const Task *task)
{
    const Request *request = task->requester.request;
    const LatestCommand *latest = &task->latest;
    char number[24];
    snprintf(number, sizeof number, " %" PRIu64 " ", job_number(request->call.operands[0].job));
    return task->verdict == VERDICT_FAILED && latest->is_of_caller && latest->status > 0 &&
           !latest->has_printed && latest->errors.size < KEPT_ERROR_BYTES &&
           !request->dialect->query_environment && !bytes_has(buffer_bytes(&latest->errors), number);
}

static void finish(Task *task)
{
    ViewRefresh *refresh = (ViewRefresh *)task;
    if (task->verdict == VERDICT_DATA)
        note_findings(refresh, (View *)task->entry);
    cluster_task_charge(&refresh->base, request_tariff(task->requester.request, QUERY_BULK),
                        refresh->findings.jobs);
    if (!is_failure_of_all(task))
        return;
    refresh->failure =
        (Whole){.stamp = task->began, .status = task->latest.status, .err = task->latest.errors};
    task->entry->leftover = (Leftover){.is_failure = true, .whole = &refresh->failure};
}

static void release(Task *task)
{
    keys_release(&((ViewRefresh *)task)->order.wishes);
    keys_release(&((ViewRefresh *)task)->order.changed);
    keys_release(&((ViewRefresh *)task)->order.lagging);
}

void refresh_start(Cluster *cluster, View *view, const Requester *requester, Choice choice)
{
    static const TaskKind KIND = {.size = sizeof(ViewRefresh),
                                  .uses_store = true,
                                  .is_refresh = true,
                                  .is_shared = true,
                                  .prepare = prepare,
                                  .work = work,
                                  .finish = finish,
                                  .release = release};
    ViewRefresh *refresh = (ViewRefresh *)cluster_add_task(cluster, &KIND, lane_for(requester->request),
                                                           &view->entry, requester);
    refresh->base.is_cold_start = choice.is_cold_start;
    refresh->order.guesses = choice.refresh == REFRESH_GUESS;
}
