#include "proxy/cache/fetch/plan.h"

#include "common/limits.h"
#include "proxy/cache/model/cost.h"
#include "proxy/cache/model/freshness.h"

#include <string.h>

/* They fit in one command. */
enum { MOST_GUESSED = 5000 };

typedef struct {
    const Task *task;
    const BulkOrder *order;
    Plan *plan;
    JobKeys suspects;
} Planning;

static void weigh_member(void *context, JobKey key, Member member)
{
    Planning *planning = context;
    const Request *request = planning->task->requester.request;
    Plan *plan = planning->plan;
    /* A dump of the cluster costs the same however many jobs are kept from it. */
    bool is_wanted = recent_ids_has(planning->order->recent_ids, request->view_id, key) ||
                     (request->call.scope == SCOPE_CLUSTER && member.stamp > planning->task->began - HOUR);
    /* A suspect that nobody asked about must not come back as a bet. A listing shows its suspects anew. */
    bool stays_out = member.suspect && request->call.scope == SCOPE_IDS;
    if (stays_out)
        keys_add(&planning->suspects, key);
    if (!is_wanted || plan->keys.count >= LIMIT_JOBS_PER_VIEW || (member.suspect && !stays_out))
        keys_add(&plan->dropped, key);
    else if (!stays_out)
        keys_add(&plan->keys, key);
}

static Member member_of(const Planning *planning, JobKey key)
{
    const Plan *plan = planning->plan;
    if (!plan->sweeps)
        return store_member(planning->task->store, plan->view.id, key);
    bool suspect = keys_has(&planning->suspects, key);
    return (Member){.exists = suspect || keys_has(&plan->keys, key), .suspect = suspect};
}

/* Keeps the `count` that lie around `center`, as tools go through their jobs in order. */
static void keep_nearest(JobKeys *keys, JobKey center, size_t count)
{
    if (keys->count <= count)
        return;
    size_t below = 0;
    while (below < keys->count && keys->items[below] < center)
        below++;
    size_t first = below > count / 4 ? below - count / 4 : 0;
    first = first < keys->count - count ? first : keys->count - count;
    memmove(keys->items, keys->items + first, count * sizeof *keys->items);
    keys->count = count;
}

static void take_bets(const Planning *planning, JobKeys *bets, size_t most)
{
    const JobKeys *wishes = &planning->order->wishes;
    for (size_t i = 0; i < bets->count && !planning->task->requester.request->call.keyed_by_task; i++)
        bets->items[i] = job_family(bets->items[i]);
    keys_sort(bets);
    size_t kept = 0;
    for (size_t i = 0; i < bets->count; i++)
        if (!member_of(planning, bets->items[i]).exists)
            bets->items[kept++] = bets->items[i];
    bets->count = kept;
    keep_nearest(bets, wishes->count ? wishes->items[wishes->count - 1] : 0, most);
    for (size_t i = 0; i < bets->count; i++)
        keys_add(&planning->plan->fresh, bets->items[i]);
    keys_release(bets);
}

/* Tools that ask about one of the user's jobs go on to the others, so some of those are fetched along. */
static void add_bets(const Planning *planning)
{
    Plan *plan = planning->plan;
    Store *store = planning->task->store;
    uint64_t cluster = planning->task->requester.request->cluster;
    Facts wished = plan->fresh.count ? store_facts(store, cluster, plan->fresh.items[plan->fresh.count - 1])
                                     : (Facts){0};
    if (plan->fresh.count && !wished.mine && planning->order->most_bets != SIZE_MAX)
        return;
    /* If the latest query knew of that job and left it out, it left out others. */
    bool lags_behind = wished.mine && wished.offered <= plan->view.offered;
    JobKeys bets = {0};
    Moment latest = store_offered_jobs(store, cluster, lags_behind ? 0 : plan->view.offered, &bets, &bets);
    plan->view.offered = later_of(plan->view.offered, latest);
    size_t room = plan->view.size < LIMIT_JOBS_PER_VIEW ? LIMIT_JOBS_PER_VIEW - plan->view.size : 0;
    take_bets(planning, &bets, smaller(planning->order->most_bets, room));
}

/* Ids are issued in order, so a tool's other jobs are likely to have the next ones. */
static void add_guesses(const Planning *planning)
{
    Plan *plan = planning->plan;
    const JobKeys *wishes = &planning->order->wishes;
    JobKey center = wishes->count ? wishes->items[wishes->count - 1] : JOB_NONE;
    if (center == JOB_NONE || job_is_task(center))
        return;
    size_t count = smaller(planning->order->most_bets, MOST_GUESSED);
    uint64_t number = job_number(center);
    for (number = number > count / 4 ? number - count / 4 : 1; count && number <= JOB_MAX_NUMBER;
         count--, number++) {
        JobKey key = job_plain(number) + (center - job_family(center));
        if (member_of(planning, key).exists || keys_has(wishes, key))
            continue;
        keys_add(&plan->guessed, key);
        keys_add(&plan->fresh, key);
    }
}

static void add_members(const Planning *planning, const JobKeys *keys, Moment older_than)
{
    Plan *plan = planning->plan;
    for (size_t i = 0; i < keys->count && !plan->sweeps; i++) {
        Member member = member_of(planning, keys->items[i]);
        if (member.exists && !member.suspect && later_of(member.stamp, plan->view.swept) < older_than)
            keys_add(&plan->keys, keys->items[i]);
    }
}

static void add_next_members(const Planning *planning)
{
    const BulkOrder *order = planning->order;
    JobKeys next = {0};
    if (order->wishes.count && order->read_ahead && !planning->plan->sweeps)
        store_members_after(planning->task->store, planning->plan->view.id,
                            order->wishes.items[order->wishes.count - 1], order->read_ahead, &next);
    add_members(planning, &next, order->expired_before);
    keys_release(&next);
}

static void add_wishes(const Planning *planning)
{
    Plan *plan = planning->plan;
    const JobKeys *wishes = &planning->order->wishes;
    for (size_t i = 0; i < wishes->count; i++) {
        Member member = member_of(planning, wishes->items[i]);
        if (!member.exists)
            keys_add(&plan->fresh, wishes->items[i]);
        else if (!member.suspect && !plan->sweeps)
            keys_add(&plan->keys, wishes->items[i]);
    }
}

Plan plan_make(const Task *task, const BulkOrder *order)
{
    Scope scope = task->requester.request->call.scope;
    Plan plan = {.view = store_view(task->store, task->requester.request->view_id)};
    plan.sweeps =
        order->sweeps || scope != SCOPE_IDS || !plan.view.swept || plan.view.size > LIMIT_JOBS_PER_VIEW;
    Planning planning = {.task = task, .order = order, .plan = &plan};
    if (plan.sweeps)
        store_each_member(task->store, plan.view.id, weigh_member, &planning);
    if (scope != SCOPE_USER) {
        add_wishes(&planning);
        add_members(&planning, &order->changed, MOMENT_NEVER_DUE);
        add_members(&planning, &order->lagging, task->began - BRIEFLY / 2);
        add_next_members(&planning);
        (order->guesses ? add_guesses : add_bets)(&planning);
    }
    keys_sort(&plan.fresh);
    for (size_t i = 0; i < plan.fresh.count; i++)
        keys_add(&plan.keys, plan.fresh.items[i]);
    keys_sort(&plan.keys);
    keys_release(&planning.suspects);
    return plan;
}

void plan_release(Plan *plan)
{
    buffer_release(&plan->view.header);
    keys_release(&plan->keys);
    keys_release(&plan->fresh);
    keys_release(&plan->guessed);
    keys_release(&plan->dropped);
}
