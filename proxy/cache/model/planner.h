/* Chooses how a view gets what a call lacks, by the rules of cost.h. These functions take values alone. */
#ifndef QSHIELD_CACHE_PLANNER_H
#define QSHIELD_CACHE_PLANNER_H

#include "proxy/cache/model/demand.h"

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
