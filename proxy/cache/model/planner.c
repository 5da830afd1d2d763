#include "proxy/cache/model/planner.h"

enum { MOST_VAIN_LISTS = 8, RENEWALS_SAVED_BY_LEARNING = 8, STRANGERS_TO_GUESS = 3 };
#define LARGEST_COLD_FETCH ((Cost)1200000)

static const Choice OWN = {REFRESH_OWN, false};

static Choice choice_for(Decision decision, Refresh bought)
{
    return decision == DECIDE_RENT    ? OWN
           : decision == DECIDE_COUNT ? (Choice){REFRESH_COUNT, false}
                                      : (Choice){bought, decision == DECIDE_COLD_START};
}

static size_t jobs_in_sweep(const ViewDemand *demand, const Miss *miss)
{
    return larger(demand->ids[0].keys, demand->ids[1].keys) * miss->jobs_per_id;
}

/* An old sweep fails every call. A young one fails only those about the jobs that have changed. */
static Choice consider_sweep(const ViewDemand *demand, const Miss *miss)
{
    if (miss->is_rationed && demand_ids(demand) > miss->operands)
        return (Choice){REFRESH_SWEEP, false};
    size_t changed = miss->changes < demand_ids(demand) ? miss->changes : demand_ids(demand);
    size_t changed_calls = changed / larger(miss->operands, 1);
    Cost for_changes = (Cost)changed_calls * miss->own_cost;
    Cost worth = demand_worth(demand);
    if (miss->scope != SCOPE_IDS)
        for_changes = cost_among(for_changes, changed_calls);
    /* What has been rented of the present round is not saved any more. */
    if (miss->scope != SCOPE_IDS && miss->is_sweep_old && worth)
        worth = later_of(worth, cost_among(worth - demand->rent % worth, demand_variety(demand)));
    Offer offer = {.tariff = miss->bulk,
                   .ids = jobs_in_sweep(demand, miss),
                   .replaces = later_of(for_changes, miss->is_sweep_old
                                                         ? worth
                                                         : earlier_of(worth, demand->rent + miss->own_cost)),
                   .calls = demand_variety(demand),
                   .jobs_are_known = miss->was_submitted,
                   .may_cold_start = miss->may_cold_start && miss->is_sweep_old};
    return choice_for(cost_decide(&offer, &miss->sizes, miss->savings), REFRESH_SWEEP);
}

/* The job list tells which ids the caller will ask for next. Each one that did not help delays the next. */
static Choice consider_job_list(const ViewDemand *demand, const Miss *miss)
{
    if (miss->may_list && miss->is_list_coming)
        return (Choice){REFRESH_JOB_LIST, false};
    unsigned vain = demand->vain_lists < MOST_VAIN_LISTS ? demand->vain_lists : MOST_VAIN_LISTS;
    if (!miss->may_list || demand->strangers < (size_t)(miss->is_rationed ? 2 : MANY_CALLS) << 2 * vain)
        return OWN;
    if (miss->is_rationed)
        return (Choice){REFRESH_JOB_LIST, false};
    Offer offer = {.tariff = miss->job_list,
                   .ids = demand->strangers,
                   .replaces = INT64_MAX,
                   .calls = demand->strangers,
                   .may_cold_start = miss->list_may_cold_start};
    /* The list is of no use without savings left to fetch the jobs that it shows. */
    return choice_for(cost_decide(&offer, &miss->sizes, miss->savings / 2), REFRESH_JOB_LIST);
}

static bool is_worth_guessing(const ViewDemand *demand, const Miss *miss)
{
    return miss->may_guess && miss->bulk.loads == SCOPE_IDS && demand->strangers >= STRANGERS_TO_GUESS &&
           !demand->guesses_fail &&
           cost_allows_bets(miss->bulk, demand_ids(demand), miss->savings) >= MANY_CALLS * miss->jobs_per_id;
}

static Choice choose_for_ids(const ViewDemand *demand, const Miss *miss)
{
    Choice choice = miss->is_repeat || miss->is_covered ? consider_sweep(demand, miss) : OWN;
    if (choice.refresh != REFRESH_OWN || demand_ids(demand) <= miss->operands)
        return choice;
    Cost fetch = cost_of(miss->bulk, miss->operands * miss->jobs_per_id, &miss->sizes);
    if (miss->is_stranger && !miss->is_repeat) {
        choice = consider_job_list(demand, miss);
        if (choice.refresh == REFRESH_OWN && is_worth_guessing(demand, miss))
            return (Choice){REFRESH_GUESS, false};
        if (choice.refresh != REFRESH_OWN ||
            !(miss->is_crowded || miss->is_rationed || is_clearly_cheaper(fetch, miss->own_cost)))
            return choice;
    }
    if (miss->is_covered)
        return is_clearly_cheaper(miss->own_cost, fetch) ? OWN : (Choice){REFRESH_FETCH, false};
    /* Calls in no order outrun what the savings let a fetch take along. */
    bool takes_all = miss->may_cold_start && !miss->is_stranger && demand_outruns_fetches(demand) &&
                     miss->sizes.own.expected <= SMALL_SIZE &&
                     cost_of(miss->bulk, miss->sizes.own.expected, &miss->sizes) <= LARGEST_COLD_FETCH;
    return (Choice){REFRESH_FETCH, takes_all};
}

static Choice choose_for_listed(const ViewDemand *demand, const Miss *miss)
{
    bool sweep_may_help = !miss->is_passed_over && (miss->is_sweep_old || !miss->is_stranger);
    Choice choice = sweep_may_help ? consider_sweep(demand, miss) : OWN;
    return choice.refresh == REFRESH_OWN && miss->is_stranger ? consider_job_list(demand, miss) : choice;
}

/*
 * A tool that goes slowly round many jobs earns a sweep before it is back at any of them. Confirming each job
 * by itself meanwhile would save nothing, and would gain less time than the tool takes to come round.
 */
static bool can_await_sweep(const ViewDemand *demand, const Miss *miss)
{
    Cost sweep = cost_of(miss->bulk, jobs_in_sweep(demand, miss), &miss->sizes);
    /* While new ids still come, the round is longer than it looks. */
    bool will_be_earned =
        !miss->is_repeat ||
        is_clearly_cheaper(sweep, (Cost)(demand_ids(demand) / miss->operands) * miss->own_cost);
    return miss->is_unconfirmed && miss->is_first_since_sweep && demand_is_round(demand) && will_be_earned;
}

Choice planner_choose(const ViewDemand *demand, const Miss *miss)
{
    if (demand->calls < 2)
        return OWN;
    Choice choice = miss->scope == SCOPE_IDS ? choose_for_ids(demand, miss) : choose_for_listed(demand, miss);
    bool is_for_one = choice.refresh == REFRESH_OWN || choice.refresh == REFRESH_FETCH;
    return is_for_one && can_await_sweep(demand, miss) ? (Choice){REFRESH_NONE, false} : choice;
}

Cost planner_renewal_cost(const ViewDemand *demand, const Miss *miss)
{
    size_t calls = larger(demand_ids(demand) / larger(miss->operands, 1), 1);
    return earlier_of(cost_of(miss->bulk, jobs_in_sweep(demand, miss), &miss->sizes),
                      cost_among((Cost)calls * miss->own_cost, calls));
}

static Choice choose_cheapest_watch(const WatchOffer *watch)
{
    size_t ids = larger(watch->ids, watch->sizes.own.expected);
    Cost list_cost = watch->job_list ? cost_of(*watch->job_list, watch->calls, &watch->sizes) : INT64_MAX;
    Cost ids_cost = watch->by_ids ? cost_of(*watch->by_ids, ids, &watch->sizes) : INT64_MAX;
    bool is_by_ids =
        watch->by_ids && (!watch->job_list || (watch->by_ids->loads == SCOPE_IDS && ids_cost < list_cost));
    if (!(is_by_ids || watch->job_list) ||
        !is_clearly_cheaper(is_by_ids ? ids_cost : list_cost, watch->saves))
        return OWN;
    /* A watch by ids takes all the jobs that are known as the user's. */
    if (is_by_ids && !watch->sizes.were_counted && watch->sizes.own.at_most == COUNT_UNKNOWN)
        return (Choice){REFRESH_COUNT, false};
    Offer offer = {.tariff = is_by_ids ? *watch->by_ids : *watch->job_list,
                   .ids = is_by_ids ? ids : watch->calls,
                   .replaces = watch->saves,
                   .calls = watch->calls,
                   .jobs_are_known = watch->jobs_are_known,
                   .may_cold_start = !is_by_ids && watch->list_may_cold_start};
    return choice_for(cost_decide(&offer, &watch->sizes, watch->savings),
                      is_by_ids ? REFRESH_WATCH : REFRESH_JOB_LIST);
}

Choice planner_choose_watch(const WatchOffer *watch)
{
    WatchOffer learning = *watch;
    learning.saves *= RENEWALS_SAVED_BY_LEARNING;
    learning.by_ids = NULL;
    Choice choice = watch->is_worth_learning ? choose_cheapest_watch(&learning) : OWN;
    return choice.refresh == REFRESH_OWN ? choose_cheapest_watch(watch) : choice;
}
