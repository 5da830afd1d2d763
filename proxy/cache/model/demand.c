#include "proxy/cache/model/demand.h"

/* Beyond so many, every call counts as a different one. */
enum { MOST_CALLS_TOLD_APART = 50000 };
enum { ROUND_IDS = 20, MANY_FETCHES = 10 };

bool demand_note_call(ViewDemand *demand, uint64_t call, Cost own_cost, IdCount new_ids, unsigned turn)
{
    if (turn != demand->turn) {
        demand->ids[1] = turn == demand->turn + 1 ? demand->ids[0] : (IdCount){0};
        demand->ids[0] = (IdCount){0};
        demand->turn = turn;
        demand->largest_bursts[1] = demand->largest_bursts[0];
        demand->largest_bursts[0] = 0;
        demand->fetches = 0;
        demand->guesses_fail = false;
    }
    demand->ids[0].keys += new_ids.keys;
    demand->ids[0].jobs += new_ids.jobs;
    demand->calls++;
    bool is_first = !numbers_find(&demand->since_sweep, call);
    if (is_first && demand->since_sweep.count < MOST_CALLS_TOLD_APART)
        numbers_put(&demand->since_sweep, call);
    else if (is_first)
        demand->worth += own_cost;
    demand_set_worth(demand, call, own_cost);
    return is_first;
}

void demand_set_worth(ViewDemand *demand, uint64_t call, Cost worth)
{
    uint64_t *former = numbers_find(&demand->since_sweep, call);
    if (!former)
        return;
    demand->worth += worth - (Cost)*former;
    *former = (uint64_t)worth;
}

void demand_note_burst(ViewDemand *demand, Cost own_cost, Duration interval, Moment now)
{
    if (now - demand->burst_began >= interval) {
        demand->burst_began = now;
        demand->burst = 0;
    }
    demand->burst += own_cost;
    demand->largest_bursts[0] = later_of(demand->largest_bursts[0], demand->burst);
}

Cost demand_worth(const ViewDemand *demand)
{
    return earlier_of(later_of(demand->worth, demand->former_worth),
                      later_of(demand->largest_bursts[0], demand->largest_bursts[1]));
}

void demand_note_order(ViewDemand *demand, uint64_t number)
{
    demand->ascents = number > demand->latest_number ? demand->ascents + 1 : demand->ascents / 2;
    demand->latest_number = number;
}

size_t demand_read_ahead(ViewDemand *demand)
{
    size_t served = (size_t)(demand->calls - demand->calls_at_fetch);
    demand->calls_at_fetch = demand->calls;
    return demand->ascents >= ROUND_IDS ? 2 * served + MANY_CALLS : 0;
}

void demand_note_sweep(ViewDemand *demand)
{
    demand->former_calls = demand->since_sweep.count;
    numbers_release(&demand->since_sweep);
    demand->former_worth = demand->worth;
    demand->worth = demand->rent = 0;
}

void demand_note_stranger(ViewDemand *demand, uint64_t number)
{
    if (!demand->strangers++)
        demand->lowest_stranger = demand->highest_stranger = number;
    demand->lowest_stranger = number < demand->lowest_stranger ? number : demand->lowest_stranger;
    demand->highest_stranger = number > demand->highest_stranger ? number : demand->highest_stranger;
}

bool demand_outruns_fetches(const ViewDemand *demand)
{
    return demand->fetches >= MANY_FETCHES;
}

/* Calls that outrun the guesses, and stay within a small range, are about few jobs after all. */
bool demand_note_guess(ViewDemand *demand, size_t found, size_t tried)
{
    demand->guesses_fail = found * 8 < tried;
    return found * 10 >= tried * 9 && (!demand_outruns_fetches(demand) ||
                                       demand->highest_stranger - demand->lowest_stranger > SMALL_SIZE);
}

bool demand_is_round(const ViewDemand *demand)
{
    return demand_ids(demand) >= ROUND_IDS;
}

size_t demand_ids(const ViewDemand *demand)
{
    return larger(demand->ids[0].jobs, demand->ids[1].jobs);
}

size_t demand_variety(const ViewDemand *demand)
{
    return larger(demand_ids(demand), larger(demand->since_sweep.count, demand->former_calls));
}

void demand_release(ViewDemand *demand)
{
    numbers_release(&demand->since_sweep);
}
