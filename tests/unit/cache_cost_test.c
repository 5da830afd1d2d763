/* The rules by which queries are chosen, and what an entry makes of its tasks, on values alone. */
#include "proxy/cache/model/entry.h"
#include "proxy/cache/model/planner.h"

#include <criterion/criterion.h>

enum { CALL = 6000, JOB = 600 };

static const Tariff BY_IDS = {CALL, JOB, SCOPE_IDS};
static const Tariff BY_USER = {CALL, JOB, SCOPE_USER};
static const Sizes UNKNOWN = {{0, COUNT_UNKNOWN}, {0, COUNT_UNKNOWN}, false, false};

static Sizes sizes_of(size_t own)
{
    return (Sizes){{own, own}, {own, own}, true, false};
}

static Decision decide(size_t calls, Sizes sizes, Cost savings)
{
    Offer offer = {BY_USER, calls, (Cost)calls * (CALL + JOB), calls, false, true};
    return cost_decide(&offer, &sizes, savings);
}

Test(cost, a_wide_query_is_bought_once_the_calls_cost_more_and_the_savings_allow)
{
    cr_expect_eq(decide(1, sizes_of(1), FIRST_SAVINGS), DECIDE_RENT);
    cr_expect_eq(decide(2, sizes_of(2), FIRST_SAVINGS), DECIDE_BUY);
    cr_expect_eq(decide(40, sizes_of(10000), 100 * FIRST_SAVINGS), DECIDE_RENT);
    cr_expect_eq(decide(2000, sizes_of(10000), FIRST_SAVINGS), DECIDE_RENT);
    cr_expect_eq(decide(2000, sizes_of(10000), 100 * FIRST_SAVINGS), DECIDE_BUY);
}

Test(cost, an_unknown_size_is_counted_and_then_counts_as_large)
{
    cr_expect_eq(decide(4, UNKNOWN, FIRST_SAVINGS), DECIDE_COUNT);
    Sizes bounded = {{0, 50000}, {0, 50000}, true, false};
    cr_expect_eq(decide(40, bounded, FIRST_SAVINGS), DECIDE_RENT);
    cr_expect_eq(decide(40, bounded, CALL + 10000 * JOB), DECIDE_BUY);
}

Test(cost, a_cold_start_takes_several_calls_and_few_jobs)
{
    cr_expect_eq(decide(MANY_CALLS - 1, sizes_of(1000), FIRST_SAVINGS), DECIDE_RENT);
    cr_expect_eq(decide(MANY_CALLS, sizes_of(1000), FIRST_SAVINGS), DECIDE_COLD_START);
    cr_expect_eq(decide(MANY_CALLS, sizes_of(2000), FIRST_SAVINGS), DECIDE_RENT);
}

Test(cost, bets_grow_with_the_ids_asked_and_stay_within_the_savings)
{
    cr_expect_eq(cost_allows_bets(BY_IDS, 2, FIRST_SAVINGS), 16);
    cr_expect_eq(cost_allows_bets(BY_IDS, 500, 10 * JOB), 10);
    cr_expect_eq(cost_allows_bets(BY_IDS, 500, -1), 0);
}

Test(cost, a_tally_counts_each_entry_once_and_forgets)
{
    Tally tally = {0};
    Share one = {0};
    Share other = {0};
    tally_share(&tally, &one, 10, MINUTE, HOUR);
    cr_expect_eq(tally_share(&tally, &one, 10, MINUTE, HOUR + 1), 10);
    cr_expect_eq(tally_share(&tally, &other, 5, MINUTE, HOUR + 2), 15);
    cr_expect_eq(tally_share(&tally, &other, 5, MINUTE, HOUR + MINUTE), 15);
    cr_expect_eq(tally_share(&tally, &other, 5, MINUTE, HOUR + 2 * MINUTE), 5);
}

static Refresh choose(size_t ids, Miss miss)
{
    ViewDemand demand = {0};
    for (size_t i = 1; i <= ids; i++) {
        demand_note_call(&demand, i + 1, CALL + JOB, (IdCount){1, 1}, 0);
        demand_note_burst(&demand, CALL + JOB, MINUTE, HOUR);
    }
    miss.own_cost = cost_of(BY_IDS, 1, &miss.sizes);
    miss.bulk = miss.scope == SCOPE_IDS ? BY_IDS : BY_USER;
    miss.operands = miss.jobs_per_id = 1;
    miss.sizes = sizes_of(ids);
    miss.savings = 100 * FIRST_SAVINGS;
    Refresh refresh = planner_choose(&demand, &miss).refresh;
    demand_release(&demand);
    return refresh;
}

Test(planner, a_first_call_or_a_stranger_runs_its_own_command)
{
    cr_expect_eq(choose(1, (Miss){.is_sweep_old = true}), REFRESH_OWN);
    cr_expect_eq(choose(3, (Miss){.is_stranger = true}), REFRESH_OWN);
    cr_expect_eq(choose(3, (Miss){.is_stranger = true, .is_crowded = true}), REFRESH_FETCH);
    cr_expect_eq(choose(3, (Miss){0}), REFRESH_FETCH);
}

Test(planner, ids_are_guessed_where_each_costs_its_own_record_and_while_that_finds_jobs)
{
    ViewDemand demand = {0};
    for (uint64_t number = 1; number <= 3; number++) {
        demand_note_call(&demand, number, CALL + JOB, (IdCount){1, 1}, 0);
        demand_note_stranger(&demand, number);
    }
    Miss miss = {.operands = 1,
                 .jobs_per_id = 1,
                 .own_cost = CALL + JOB,
                 .bulk = BY_USER,
                 .sizes = sizes_of(100),
                 .savings = FIRST_SAVINGS,
                 .is_stranger = true,
                 .may_guess = true};
    cr_expect_eq(planner_choose(&demand, &miss).refresh, REFRESH_OWN);
    miss.bulk = BY_IDS;
    cr_expect_eq(planner_choose(&demand, &miss).refresh, REFRESH_GUESS);
    demand_note_guess(&demand, 1, 24);
    cr_expect_eq(planner_choose(&demand, &miss).refresh, REFRESH_OWN);
    demand_release(&demand);
}

Test(planner, age_starts_a_sweep_and_one_changed_job_does_not)
{
    cr_expect_eq(choose(1000, (Miss){.is_repeat = true, .is_covered = true, .is_sweep_old = true}),
                 REFRESH_SWEEP);
    cr_expect_eq(choose(1000, (Miss){.is_repeat = true, .is_covered = true, .changes = 1}), REFRESH_FETCH);
    cr_expect_eq(choose(1000, (Miss){.is_repeat = true, .is_covered = true, .changes = 500}), REFRESH_SWEEP);
    cr_expect_eq(choose(1000, (Miss){.scope = SCOPE_USER, .is_covered = true, .changes = 1}), REFRESH_OWN);
}

Test(planner, the_watch_runs_only_where_it_is_clearly_cheaper)
{
    const Tariff states = {800, 30, SCOPE_IDS};
    WatchOffer offer = {
        .saves = CALL + 100 * JOB, .sizes = sizes_of(100), .savings = FIRST_SAVINGS, .job_list = &BY_USER};
    cr_expect_eq(planner_choose_watch(&offer).refresh, REFRESH_OWN);
    offer.saves *= 2;
    cr_expect_eq(planner_choose_watch(&offer).refresh, REFRESH_JOB_LIST);
    offer.by_ids = &states;
    cr_expect_eq(planner_choose_watch(&offer).refresh, REFRESH_WATCH);
}

Test(entry, one_stall_is_not_what_is_usual)
{
    Entry entry = {0};
    entry_note_duration(&entry, 25 * SECOND);
    cr_expect_eq(entry_usual_duration(&entry), 0);
    entry_note_duration(&entry, 9 * SECOND);
    entry_note_duration(&entry, 8 * SECOND);
    cr_expect_eq(entry_usual_duration(&entry), 8 * SECOND);
}

Test(entry, failures_back_off_up_to_the_interval)
{
    Entry entry = {0};
    for (int i = 0; i < 10; i++)
        entry_conclude(&entry, VERDICT_FAILED, HOUR, 8 * SECOND, HOUR);
    cr_expect(entry_is_failing(&entry, HOUR + 5 * SECOND) && !entry_is_failing(&entry, HOUR + 11 * SECOND));
    entry_conclude(&entry, VERDICT_DATA, HOUR, 8 * SECOND, HOUR);
    cr_expect_not(entry_is_failing(&entry, HOUR));
}
