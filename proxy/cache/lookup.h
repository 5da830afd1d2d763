/*
 * The one lookup, for shims and for REST alike: read what the store has, judge it by the freshness rule, and
 * if it will not do, have the cheapest refresh run and decide how long to wait for it.
 */
#ifndef QSHIELD_CACHE_LOOKUP_H
#define QSHIELD_CACHE_LOOKUP_H

#include "proxy/cache/cache_state.h"
#include "proxy/cache/choice.h"

/* No caller that has a safe answer waits longer than this. */
#define LONGEST_PATIENCE (10 * SECOND)

/* One request, from its arrival to its answer. Set `cache` and the requester's request, and zero the rest. */
typedef struct {
    Cache *cache;
    Requester requester;
    Moment arrived;
    Duration patience; /* more than the usual, for one who would rather wait than hear that data are old */

    bool is_passing; /* it has a place in the queue for its own command, and starts nothing more */

    bool has_settings;
    bool is_identified;
    Attempts attempts;
    const Entry *awaited; /* only while it waits and wakes */
    unsigned store_failures;
} Lookup;

typedef enum {
    STEP_SERVE, /* give the candidate */
    STEP_WAIT,
    STEP_PASS, /* the cache has nothing to give, and nothing on its way */
} StepKind;

typedef struct {
    StepKind kind;
    /* Look again when these waiters wake, or at `due`; also while waiting to pass. `list` may be NULL. */
    WaitList *list;
    Moment due;
    Entry *entry;   /* whose refresh it is about; may be NULL */
    bool in_outage; /* the refresh has just failed */
} Step;

/* The settings as last read, for a request with this environment. */
void lookup_settings(const Cache *cache, const char *const *environment, Settings *settings);
/* Reads the shims' new marks. */
void lookup_read_marks(Cache *cache);

void lookup_begin(Lookup *lookup);
/*
 * Has the settings read and the request classified. False while `wait` says what to wait for. The request is
 * left without a dialect if none fits.
 */
bool lookup_prepare(Lookup *lookup, Step *wait);

/* For an answer that the cache does not read, and that may show the jobs as ended. */
void lookup_expire_named_jobs(const Lookup *lookup);

/* For a call that can be cached. Release the answer of `served` in any case. */
Step lookup_call(Lookup *lookup, Candidate *served);

typedef struct {
    bool is_following;
    Moment list_after; /* an older list will not do, however fresh */
} JobListWishes;

/* Inside a transaction on the cache's database. `served` is set in any case, and has no answer. */
Step lookup_job_list(Lookup *lookup, JobListWishes wishes, Candidate *served);

#endif
