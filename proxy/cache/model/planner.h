/* Chooses how a view gets what a call lacks, by the rules of cost.h. These functions take values alone. */
#ifndef QSHIELD_CACHE_PLANNER_H
#define QSHIELD_CACHE_PLANNER_H

#include "common/table.h"
#include "proxy/cache/model/cost.h"

/* The ways in which an answer can be renewed. */
typedef enum {
    REFRESH_NONE,     /* not yet: the answer is only unconfirmed, and a sweep is being earned */
    REFRESH_OWN,      /* the caller's own command, stored whole */
    REFRESH_FETCH,    /* the view's bulk command, for some ids */
    REFRESH_GUESS,    /* the same, and for the ids next to them, which a tool is likely to ask for next */
    REFRESH_SWEEP,    /* the same for all of the view */
    REFRESH_VERIFY,   /* the self-check */
    REFRESH_COUNT,    /* how many jobs there are; the choice is then made again */
    REFRESH_JOB_LIST, /* which jobs are the user's, and their states; likewise */
    REFRESH_WATCH,    /* the states of jobs, by id; likewise */
} Refresh;

typedef struct {
    Refresh refresh;
    bool is_cold_start;
} Choice;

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
    Cost rent;      /* what was paid since the sweep for calls that it would have served */
    IdCount ids[2]; /* in the newer and the older half of recent_ids.h */
    unsigned turn;
    size_t strangers; /* new ids that were not known as the user's, since the latest job list */
    unsigned vain_lists;
    unsigned fetches; /* and guesses, in this turn */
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
void demand_note_order(ViewDemand *demand, uint64_t number);
/* For a fetch that begins: how many of the view's next jobs will be asked for before it is too old. */
size_t demand_read_ahead(ViewDemand *demand);
void demand_note_sweep(ViewDemand *demand);
void demand_note_stranger(ViewDemand *demand, uint64_t number);
/* Returns whether the user may have very many jobs, as it found nearly all the ids that it tried. */
bool demand_note_guess(ViewDemand *demand, size_t found, size_t tried);
/* Whether its calls go round many jobs, as those of a workflow tool do. */
bool demand_is_round(const ViewDemand *demand);
/* How many jobs and tasks were asked about lately. */
size_t demand_ids(const ViewDemand *demand);
/* The same, or the different calls if those are more, as one id may have several spellings. */
size_t demand_variety(const ViewDemand *demand);
void demand_release(ViewDemand *demand);

/* A call that its view cannot answer. */
typedef struct {
    Scope scope;
    size_t operands;
    Cost own_cost;
    Tariff bulk;
    Tariff job_list;
    size_t jobs_per_id; /* above 1 for arrays */
    Sizes sizes;
    Cost savings;

    bool is_sweep_old;   /* too old for this caller, whatever became of its jobs */
    bool is_unconfirmed; /* its slice is, and nothing worse */
    bool is_first_since_sweep;
    bool is_covered;     /* the view has each of its jobs, however old */
    bool is_repeat;      /* each was asked about before */
    bool is_stranger;    /* one that the view lacks is not known as the user's */
    bool is_passed_over; /* and was known before a sweep of the user's jobs that did not show it */
    bool was_submitted;  /* through the shims */
    size_t changes;      /* jobs known to have changed, that the view has not fetched since */

    bool is_crowded;  /* other commands are under way, so that ids can be fetched together */
    bool is_rationed; /* a limit binds: one command more costs a caller more than any size does the server */
    bool may_guess;
    bool may_list; /* the job list could tell more than it has */
    bool is_list_coming;
    bool may_cold_start; /* the view's sweep */
    bool list_may_cold_start;
} Miss;

Choice planner_choose(const ViewDemand *demand, const Miss *miss);
/* What renewing the view costs, in the cheapest way: what a watch that confirms it saves. */
Cost planner_renewal_cost(const ViewDemand *demand, const Miss *miss);

/* Data that a watch could confirm. */
typedef struct {
    Cost saves; /* for all entries together */
    size_t calls;
    bool is_worth_learning; /* the job list may show that no watch is needed for a long time */
    bool jobs_are_known;
    Sizes sizes;
    Cost savings;
    const Tariff *job_list; /* each is NULL if it cannot serve */
    const Tariff *by_ids;
    size_t ids;
    bool list_may_cold_start;
} WatchOffer;

/* REFRESH_OWN if renewing the data is as cheap as a watch. */
Choice planner_choose_watch(const WatchOffer *watch);

#endif
