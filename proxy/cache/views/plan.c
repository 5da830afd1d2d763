#include "proxy/cache/views/plan.h"

#include "proxy/cache/core.h"

#include <string.h>

/* Jobs that nobody has asked about yet are a bet, which stays small until misses have gone on. */
enum { USUAL_BET = 2000, LARGEST_BET = 20000 };

typedef struct {
    const Query *query;
    const BulkOrder *order;
    Plan *plan;
    JobKeys suspects;
} Planning;

static void weigh_watch(void *context, JobKey key, Watch watch)
{
    Planning *planning = context;
    const Query *query = planning->query;
    const Request *request = query->request;
    Plan *plan = planning->plan;
    bool is_wanted = watch.stamp > query->began - asked_horizon(&request->settings) ||
                     asked_lately(query->cache->views.asked, request->view_id, key);
    /* A listing shows its suspects anew each time. */
    if (!is_wanted || plan->keys.count >= LIMIT_JOBS_PER_VIEW ||
        (watch.suspect && request->call.scope != SCOPE_IDS))
        keys_add(&plan->dropped, key);
    else
        keys_add(watch.suspect ? &planning->suspects : &plan->keys, key);
}

static Watch watch_of(const Planning *planning, JobKey key)
{
    const Plan *plan = planning->plan;
    if (!plan->sweeps)
        return store_watch(planning->query->store, plan->view.id, key);
    bool suspect = keys_has(&planning->suspects, key);
    return (Watch){.watched = suspect || keys_has(&plan->keys, key), .suspect = suspect};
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

static void take_offers(const Planning *planning, JobKeys *offers, size_t most)
{
    const JobKeys *wishes = &planning->order->wishes;
    for (size_t i = 0; i < offers->count && !planning->query->request->call.keyed_by_task; i++)
        offers->items[i] = job_family(offers->items[i]);
    keys_sort(offers);
    size_t kept = 0;
    for (size_t i = 0; i < offers->count; i++)
        if (!watch_of(planning, offers->items[i]).watched)
            offers->items[kept++] = offers->items[i];
    offers->count = kept;
    keep_nearest(offers, wishes->count ? wishes->items[0] : 0, most);
    for (size_t i = 0; i < offers->count; i++)
        keys_add(&planning->plan->fresh, offers->items[i]);
    keys_release(offers);
}

static void add_offers(const Planning *planning)
{
    const Request *request = planning->query->request;
    Plan *plan = planning->plan;
    /* A dump of the cluster costs the same however many jobs are kept from it. */
    bool takes_all = planning->order->discovers || request->call.scope == SCOPE_CLUSTER;
    JobKeys live = {0};
    JobKeys ended = {0};
    Moment latest = store_offered_jobs(planning->query->store, request->cluster,
                                       takes_all ? 0 : plan->view.offered, &live, &ended);
    plan->view.offered = later_of(plan->view.offered, latest);
    size_t bet = takes_all ? LARGEST_BET : USUAL_BET;
    size_t room = plan->view.size < LIMIT_JOBS_PER_VIEW ? LIMIT_JOBS_PER_VIEW - plan->view.size : 0;
    take_offers(planning, &live, takes_all && !request->call.accounting ? room : bet);
    take_offers(planning, &ended, bet);
}

static void add_wishes(const Planning *planning)
{
    Plan *plan = planning->plan;
    const JobKeys *wishes = &planning->order->wishes;
    for (size_t i = 0; i < wishes->count; i++) {
        Watch watch = watch_of(planning, wishes->items[i]);
        if (!watch.watched)
            keys_add(&plan->fresh, wishes->items[i]);
        else if (!watch.suspect && !plan->sweeps)
            keys_add(&plan->keys, wishes->items[i]);
    }
}

Plan plan_make(const Query *query, const BulkOrder *order)
{
    Scope scope = query->request->call.scope;
    Plan plan = {.view = store_view(query->store, query->request->view_id)};
    plan.sweeps =
        order->sweeps || scope != SCOPE_IDS || !plan.view.swept || plan.view.size > LIMIT_JOBS_PER_VIEW;
    Planning planning = {.query = query, .order = order, .plan = &plan};
    if (plan.sweeps)
        store_each_watch(query->store, plan.view.id, weigh_watch, &planning);
    if (scope != SCOPE_USER) {
        add_wishes(&planning);
        add_offers(&planning);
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
    keys_release(&plan->dropped);
}
