/* What a view's calls so far tell of those that will come. */
#ifndef QSHIELD_CACHE_DEMAND_H
#define QSHIELD_CACHE_DEMAND_H

#include "common/table.h"
#include "proxy/cache/model/cost.h"

/* Different ids. The tasks of an array may share one key. */
typedef struct {
    size_t keys;
    size_t jobs;
} IdCount;

/* The calls that a view has had. {0} is valid. */
typedef struct {
    uint64_t calls;
    NumberTable since_sweep; /* the different ones, each with its cost */
    Cost worth;              /* what those would have cost */
    Cost former_worth;       /* the same before the sweep, as the calls may come in bursts */
    size_t former_calls;
    Moment burst_began; /* a burst lasts for an interval from its first call */
    Cost burst;
    Cost largest_bursts[2]; /* in this turn and the one before */
    Cost rent;              /* what was paid since the sweep for calls that it would have served */
    IdCount ids[2];         /* in the newer and the older half of recent_ids.h */
    unsigned turn;
    size_t strangers; /* new ids that were not known as the user's, since the latest job list */
    unsigned vain_lists;
    unsigned fetches; /* and guesses, for jobs that the view lacked, in this turn */
    bool guesses_fail;
    uint64_t lowest_stranger;
    uint64_t highest_stranger;
    uint64_t latest_number;
    size_t ascents; /* grows while each call names a higher id than the one before */
    uint64_t calls_at_fetch;
} ViewDemand;

/* `new_ids` and `turn` are from recent_ids.h. Returns whether the call is the first of its kind since the
 * sweep. */
bool demand_note_call(ViewDemand *demand, uint64_t call, Cost own_cost, IdCount new_ids, unsigned turn);
/* Corrects what a sweep would save of a call that was noted. */
void demand_set_worth(ViewDemand *demand, uint64_t call, Cost worth);
void demand_note_burst(ViewDemand *demand, Cost own_cost, Duration interval, Moment now);
/* What the calls would cost that a sweep could serve before it is too old. */
Cost demand_worth(const ViewDemand *demand);
void demand_note_order(ViewDemand *demand, uint64_t number);
/* For a fetch that begins: how many of the view's next jobs will be asked for before it is too old. */
size_t demand_read_ahead(ViewDemand *demand);
void demand_note_sweep(ViewDemand *demand);
void demand_note_stranger(ViewDemand *demand, uint64_t number);
/* Returns whether the user may have very many jobs, as it found nearly all the ids that it tried. */
bool demand_note_guess(ViewDemand *demand, size_t found, size_t tried);
/* Whether its calls keep missing what fetches have taken along. */
bool demand_outruns_fetches(const ViewDemand *demand);
/* Whether its calls go round many jobs, as those of a workflow tool do. */
bool demand_is_round(const ViewDemand *demand);
/* How many jobs and tasks were asked about lately. */
size_t demand_ids(const ViewDemand *demand);
/* The same, or the different calls if those are more, as one id may have several spellings. */
size_t demand_variety(const ViewDemand *demand);
void demand_release(ViewDemand *demand);

#endif
