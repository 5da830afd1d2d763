/*
 * Choosing by cost. The cache rents before it buys: callers' own commands run until a wider query is clearly
 * cheaper than the calls that it would replace, and the savings can pay for it. These rules keep no state.
 */
#ifndef QSHIELD_CACHE_COST_H
#define QSHIELD_CACHE_COST_H

#include "common/clock.h"
#include "proxy/dialects/dialect.h"

/* The server's work, in bytes moved. */
typedef int64_t Cost;

/* Calls add to the savings, and each query takes its cost from them. */
#define FIRST_SAVINGS ((Cost)200000)
/* Fewer different calls than this may be all that ever come. */
enum { MANY_CALLS = 5 };
/* The most jobs that a cold start may load. */
enum { SMALL_SIZE = 1500 };

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A number of jobs. */
typedef struct {
    size_t expected;
    size_t at_most; /* COUNT_UNKNOWN if there is no bound */
} Size;

typedef struct {
    Size own;
    Size cluster;
    bool were_counted; /* lately; asking again would tell no more */
    bool look_large;   /* the ids next to the polled ones are nearly all in use */
} Sizes;

/* Of a query for `ids` jobs, at the expected sizes. */
Cost cost_of(Tariff tariff, size_t ids, const Sizes *sizes);
/* What a call adds to the savings: less than twice its own cost, as tariffs are estimates. */
Cost cost_saved_by(Cost own_cost);
/* What a cost is worth avoiding if it is spread over so many calls, as bytes do not show what connections
 * cost. */
Cost cost_among(Cost cost, size_t calls);
bool is_clearly_cheaper(Cost price, Cost alternative);

/* A query that would serve several calls. */
typedef struct {
    Tariff tariff;
    size_t ids;
    Cost replaces;       /* what those calls would cost one by one */
    size_t calls;        /* how many different ones have come */
    bool jobs_are_known; /* they went through the shims, so the user's others probably did too */
    bool may_cold_start;
} Offer;

typedef enum {
    DECIDE_RENT,
    DECIDE_COUNT, /* it depends on a size that is not known yet */
    DECIDE_BUY,
    DECIDE_COLD_START, /* not earned yet, but small: buy it without charging the savings */
} Decision;

Decision cost_decide(const Offer *offer, const Sizes *sizes, Cost savings);
/* How many jobs that nobody has asked about yet a fetch may take along. */
size_t cost_allows_bets(Tariff tariff, size_t ids_asked, Cost savings);

/* A sum over the entries that were in use lately, each counted once. {0} is valid for both. */
typedef struct {
    Moment began;
    Cost current;
    Cost previous;
} Tally;

typedef struct {
    Moment period;
    Cost cost;
} Share;

/* Sets an entry's share, and returns the sum. A share lapses after one or two periods. */
Cost tally_share(Tally *tally, Share *share, Cost cost, Duration period, Moment now);

#endif
