#include "proxy/cache/choice.h"

#include "proxy/cache/fetch/count.h"
#include "proxy/cache/fetch/job_list.h"
#include "proxy/cache/fetch/refresh.h"
#include "proxy/cache/fetch/verify.h"
#include "proxy/cache/fetch/watch.h"
#include "proxy/cache/fetch/whole.h"

/* Of a job that went through the shims, a job list can tell only whether it is held. */
#define LEARN_HOLDS_EVERY MINUTE
#define LEARN_AGES_EVERY (2 * SECOND)

static const Choice OWN = {REFRESH_OWN, false};

const Candidate *found_best(const Found *found)
{
    const Candidate *sliced = &found->sliced;
    const Candidate *whole = &found->whole;
    if (sliced->miss != MISS_NONE || whole->miss != MISS_NONE)
        return sliced->miss == MISS_NONE ? sliced : whole;
    if (sliced->freshness != whole->freshness)
        return sliced->freshness < whole->freshness ? sliced : whole;
    return sliced->stamp > whole->stamp ? sliced : whole;
}

Candidate *found_best_to_change(Found *found)
{
    return found_best(found) == &found->sliced ? &found->sliced : &found->whole;
}

bool found_is_for_job_list(const Found *found)
{
    return found->own == &found->reading.cluster->job_list;
}

static Cost own_cost(const Found *found)
{
    const Reading *reading = &found->reading;
    Sizes sizes = cluster_sizes(reading->cluster, reading->now);
    Tariff tariff =
        request_tariff(reading->request, found_is_for_job_list(found) ? QUERY_JOB_LIST : QUERY_OWN);
    return cost_of(tariff, whole_jobs_named(reading->cluster, reading->request), &sizes);
}

static void note_ids(const Found *found, Cost cost)
{
    const Reading *reading = &found->reading;
    const Request *request = reading->request;
    RecentIds *recent = reading->cluster->fetcher->recent_ids;
    unsigned turn = recent_ids_advance(recent, reading->settings->interval, reading->now);
    IdCount new_ids = {0};
    found->attempts->is_repeat = true;
    for (size_t i = 0; i < request->call.operand_count; i++) {
        const Operand *operand = &request->call.operands[i];
        found->attempts->is_repeat &= recent_ids_has(recent, request->view_id, operand->key);
        bool is_new = recent_ids_note(recent, request->view_id, operand->key);
        new_ids.keys += is_new;
        new_ids.jobs +=
            operand->job == operand->key ? is_new : recent_ids_note(recent, request->view_id, operand->job);
    }
    found->attempts->is_first_since_sweep =
        demand_note_call(&found->view->demand, request->whole_id, cost, new_ids, turn);
    demand_note_burst(&found->view->demand, cost, reading->settings->interval, reading->now);
    demand_note_order(&found->view->demand, job_number(request->call.operands[0].key));
    found->view->used = reading->now;
}

void choice_note_call(const Found *found)
{
    if (found->attempts->was_noted)
        return;
    found->attempts->was_noted = true;
    Cost cost = own_cost(found);
    if (!found->reading.request->call.reads_files) {
        found->reading.cluster->savings += cost_saved_by(cost);
        found->reading.cluster->called_since_watch += cost;
    }
    if (found->view)
        note_ids(found, cost);
}

/* What the planner needs even of a hit. */
static Miss costs_of_view(const Found *found)
{
    const Reading *reading = &found->reading;
    const Call *call = &reading->request->call;
    Miss miss = {.scope = call->scope,
                 .operands = call->operand_count,
                 .own_cost = own_cost(found),
                 .bulk = request_tariff(reading->request, QUERY_BULK),
                 .jobs_per_id = found->view->jobs_per_id,
                 .sizes = cluster_sizes(reading->cluster, reading->now),
                 .savings = call->reads_files ? INT64_MAX : reading->cluster->savings};
    /* Another format may show fewer of the jobs than this one loads. */
    Size *loaded = call->scope == SCOPE_USER ? &miss.sizes.own : &miss.sizes.cluster;
    if (cluster_has_measure(&(Measure){.when = found->view->swept}, reading->now) &&
        loaded->expected < found->view->jobs_loaded)
        loaded->expected = loaded->at_most = found->view->jobs_loaded;
    return miss;
}

Cost choice_note_interest(const Found *found)
{
    const Reading *reading = &found->reading;
    const Candidate *best = found_best(found);
    if (!(best->shows_live || best->is_denial) || reading->request->call.reads_files)
        return 0;
    Tally *tally = &reading->cluster->watch_saves;
    Duration period = reading->settings->interval;
    /* A call that its view could serve counts with the view, also while its own command is rented. */
    bool is_of_view = found->view && found->sliced.miss != MISS_UNSLICEABLE && !best->is_denial &&
                      !found->sliced.has_passed_over;
    if (!is_of_view && best != &found->sliced)
        return tally_share(tally, &found->own->watch_share,
                           cost_among(own_cost(found), found->view ? demand_ids(&found->view->demand) : 1),
                           period, reading->now);
    Miss miss = costs_of_view(found);
    return tally_share(tally, &found->view->entry.watch_share,
                       planner_renewal_cost(&found->view->demand, &miss), period, reading->now);
}

/* Whether a query that only informs the planner could tell this request anything. */
static bool may_inform(const Found *found, const Entry *entry)
{
    const Reading *reading = &found->reading;
    return !found->attempts->goes_direct && !reading->request->call.cluster.size &&
           !reading->request->call.reads_files && entry->succeeded < reading->arrived &&
           (entry->task || !entry_is_failing(entry, reading->now));
}

static Choice consider_watch(const Found *found, const Candidate *best, Cost saves)
{
    const Reading *reading = &found->reading;
    const Cluster *cluster = reading->cluster;
    const Request *request = reading->request;
    bool needs_names = best->is_denial || best->is_of_others;
    bool by_ids = request->dialect->watch_command && may_inform(found, &cluster->watch);
    Tariff list_tariff = request_tariff(request, QUERY_JOB_LIST);
    Tariff ids_tariff = by_ids ? watch_tariff(cluster, request) : (Tariff){0};
    Duration learn_every =
        best->was_submitted || !request->call.operand_count ? LEARN_HOLDS_EVERY : LEARN_AGES_EVERY;
    WatchOffer offer = {
        .saves = found_is_for_job_list(found) ? saves : earlier_of(saves, cluster->called_since_watch),
        .calls = found->view ? demand_variety(&found->view->demand) : 1,
        .is_worth_learning = best->is_unlisted && reading->now - cluster->job_list.succeeded > learn_every,
        .jobs_are_known = best->was_submitted,
        .sizes = cluster_sizes(cluster, reading->now),
        .savings = cluster->savings,
        .job_list = !needs_names && may_inform(found, &cluster->job_list) ? &list_tariff : NULL,
        .by_ids = by_ids ? &ids_tariff : NULL,
        .ids = cluster->states.count,
        .list_may_cold_start = entry_may_cold_start(&cluster->job_list, reading->now)};
    bool has_watched = cluster->states.confirmed > reading->arrived && !needs_names;
    return has_watched || cluster->states.is_given_up ? OWN : planner_choose_watch(&offer);
}

static bool is_rationed(const Found *found)
{
    const Settings *settings = found->reading.settings;
    const Queue *queue = found->reading.cluster->fetcher->database->queue;
    bool is_limited = settings->budget_is_set || (settings->limited && settings->enforce);
    return is_limited && !found->reading.request->call.reads_files &&
           budget_delay(queue->tools.budget, settings, SPEND_NEED, MANY_CALLS) > SECOND;
}

static Miss describe_miss(const Found *found)
{
    const Reading *reading = &found->reading;
    const Cluster *cluster = reading->cluster;
    const Database *database = cluster->fetcher->database;
    const View *view = found->view;
    Terms terms = reading_terms(reading, &view->entry);
    Miss miss = costs_of_view(found);
    miss.job_list = request_tariff(reading->request, QUERY_JOB_LIST);
    miss.is_sweep_old = freshness_by_age(&terms, view->swept, KEEP_USUAL) != FRESH ||
                        (found_best(found)->freshness == UNCONFIRMED && view->swept < reading->arrived);
    miss.is_unconfirmed = found->sliced.miss == MISS_NONE && found->sliced.freshness == UNCONFIRMED;
    miss.is_first_since_sweep = found->attempts->is_first_since_sweep;
    miss.is_covered = found->sliced.miss != MISS_UNCOVERED;
    miss.is_repeat = found->attempts->is_repeat;
    miss.is_stranger = found->sliced.has_stranger;
    miss.is_passed_over = found->sliced.has_passed_over;
    miss.was_submitted = found->sliced.was_submitted;
    miss.changes = view->swept ? (size_t)(cluster_changes(cluster) - view->changes_taken) : 0;
    miss.is_crowded = reading->request->call.reads_files || database->queue->running_in[LANE_SERVER] ||
                      database->queue->waiting_to_pay;
    miss.is_rationed = is_rationed(found);
    const Call *call = &reading->request->call;
    miss.may_guess = !call->reads_files && !job_is_task(call->operands[0].key);
    miss.may_list = may_inform(found, &cluster->job_list);
    miss.is_list_coming = cluster->job_list.task != NULL;
    miss.may_cold_start = entry_may_cold_start(&view->entry, reading->now);
    miss.list_may_cold_start = entry_may_cold_start(&cluster->job_list, reading->now);
    return miss;
}

/* A job list has helped if it has made a stranger known. */
static void note_miss(const Found *found)
{
    Attempts *attempts = found->attempts;
    ViewDemand *demand = &found->view->demand;
    if (attempts->was_stranger && !found->sliced.has_stranger &&
        found->reading.cluster->job_list.succeeded > found->reading.arrived)
        demand->vain_lists = 0;
    if (attempts->has_missed)
        return;
    attempts->has_missed = true;
    attempts->was_stranger = found->sliced.has_stranger;
    if (found->sliced.has_passed_over)
        demand_set_worth(demand, found->reading.request->whole_id, 0);
    if (found->sliced.has_stranger && !attempts->is_repeat)
        demand_note_stranger(demand, job_number(found->reading.request->call.operands[0].key));
}

static Choice choose_for_view(const Found *found)
{
    View *view = found->view;
    const Candidate *sliced = &found->sliced;
    Attempts *attempts = found->attempts;
    if (!view->entry.task && entry_is_failing(&view->entry, found->reading.now))
        return view->entry.failure == VERDICT_FAILED ? (Choice){REFRESH_FETCH, false} : OWN;
    if (sliced->miss == MISS_UNCHECKED && sliced->freshness <= UNCONFIRMED)
        return attempts->was_verified ? OWN : (Choice){REFRESH_VERIFY, false};
    bool was_served = attempts->wished && view->fetched > attempts->wished;
    if (was_served || (sliced->miss == MISS_UNSLICEABLE && sliced->freshness != EXPIRED))
        return OWN;
    note_miss(found);
    Miss miss = describe_miss(found);
    Choice choice = planner_choose(&view->demand, &miss);
    view->is_rationed = miss.is_rationed;
    view_wish(view, &found->reading.request->call);
    if (choice.refresh >= REFRESH_FETCH && choice.refresh <= REFRESH_SWEEP && !attempts->wished)
        attempts->wished = clock_now();
    /* Any sweep after the present one will do. If that is running and does not, the caller is back. */
    if (choice.refresh == REFRESH_SWEEP)
        view->sweep_after = view->swept + 1;
    return choice;
}

static Choice usable(const Found *found, Choice choice)
{
    return choice.refresh != REFRESH_COUNT || may_inform(found, &found->reading.cluster->entry) ? choice
                                                                                                : OWN;
}

Choice choice_make(const Found *found, Cost watch_saves)
{
    const Candidate *best = found_best(found);
    bool may_be_confirmed = best->freshness == (best->is_denial ? EXPIRED : UNCONFIRMED);
    Choice choice =
        watch_saves && may_be_confirmed ? usable(found, consider_watch(found, best, watch_saves)) : OWN;
    /* A command that is under way is already paid for. */
    if (choice.refresh == REFRESH_OWN && found->view && !found->own->task)
        choice = usable(found, choose_for_view(found));
    return choice.refresh == REFRESH_OWN && found_is_for_job_list(found) ? (Choice){REFRESH_JOB_LIST, false}
                                                                         : choice;
}

Entry *choice_entry(const Found *found, Choice choice)
{
    Cluster *cluster = found->reading.cluster;
    switch (choice.refresh) {
    case REFRESH_OWN:
        ((WholeEntry *)found->own)->wishes.with_mixed |=
            request_streams(found->reading.request) != STREAMS_APART;
        return found->own;
    case REFRESH_COUNT:
        return &cluster->entry;
    case REFRESH_JOB_LIST:
        return &cluster->job_list;
    case REFRESH_WATCH:
        return &cluster->watch;
    default:
        return &found->view->entry;
    }
}

static void start_own(const Found *found)
{
    WholeEntry *entry = (WholeEntry *)found->own;
    entry->wishes.is_watch = found_best(found)->freshness == UNCONFIRMED;
    const Reading *reading = &found->reading;
    entry->wishes.is_of_round = found->view && demand_is_round(&found->view->demand) &&
                                reading->now - entry->entry.succeeded >= reading->settings->interval;
    if (found->view && !found->sliced.has_stranger && !found->sliced.has_passed_over)
        found->view->demand.rent += own_cost(found);
    whole_start(found->reading.cluster, entry, found->requester);
}

static void start_job_list(const Found *found, bool is_cold_start)
{
    if (found->view && found->sliced.has_stranger) {
        found->view->demand.strangers = 0;
        found->view->demand.vain_lists++;
    }
    found->reading.cluster->called_since_watch = 0;
    job_list_start(found->reading.cluster, found->requester, is_cold_start);
}

void choice_start(const Found *found, Choice choice)
{
    Cluster *cluster = found->reading.cluster;
    switch (choice.refresh) {
    case REFRESH_NONE:
        break;
    case REFRESH_OWN:
        start_own(found);
        break;
    case REFRESH_FETCH:
    case REFRESH_GUESS:
    case REFRESH_SWEEP:
        found->view->demand.fetches += found->sliced.miss == MISS_UNCOVERED;
        refresh_start(cluster, found->view, found->requester, choice);
        break;
    case REFRESH_VERIFY:
        found->attempts->was_verified = true;
        verify_start(cluster, found->view, found->requester);
        break;
    case REFRESH_COUNT:
        count_start(cluster, found->requester);
        break;
    case REFRESH_JOB_LIST:
        start_job_list(found, choice.is_cold_start);
        break;
    case REFRESH_WATCH:
        cluster->called_since_watch = 0;
        watch_start(cluster, found->requester);
        break;
    }
}
