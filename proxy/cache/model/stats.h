/* What the cache has done since the proxy started, for `qshield status` and the metrics. */
#ifndef QSHIELD_CACHE_STATS_H
#define QSHIELD_CACHE_STATS_H

#include "common/clock.h"
#include "common/runtime.h"

#include <stddef.h>

typedef enum {
    CALL_ENDED_HIT,   /* answered at once */
    CALL_ENDED_MISS,  /* answered after a query */
    CALL_ENDED_STALE, /* given a safe answer that is older than the interval */
    CALL_ENDED_PASSED,
    CALL_ENDED_FREE,
    CALL_ENDED_BYPASSED,
    CALL_ENDED_ABANDONED,
    CALL_ENDINGS,
} CallEnding;

typedef enum { REAL_OK, REAL_DOUBTFUL, REAL_FAILED, REAL_PASSED, REAL_ENDINGS } RealEnding;

extern const char *const CALL_ENDING_NAMES[CALL_ENDINGS];
extern const char *const REAL_ENDING_NAMES[REAL_ENDINGS];

enum { STATS_COMMANDS = 96, STATS_BUCKETS = 8 };
extern const Duration STATS_BUCKET_BOUNDS[STATS_BUCKETS];

typedef struct {
    const char *command; /* NULL in the rows that are not in use */
    uint64_t endings[CALL_ENDINGS];
    /* For each command, as a controller and its accounting fail apart. */
    Moment failing_since; /* 0 once a query has succeeded */
    Moment failed;
    char *cause; /* printable */
} CommandStats;

/* Calls that had to wait for the budget, or got an old answer for lack of it. */
typedef struct {
    uint64_t calls;
    Duration waited;
    Moment latest;
    const char *limit; /* the name of the setting that bound last */
    /* The program behind most of the latest real commands, by a majority vote. */
    ProcessName heaviest;
    unsigned votes;
} Throttling;

typedef struct {
    uint64_t calls; /* those that still wait included */
    CommandStats commands[STATS_COMMANDS];
    uint64_t real_commands[REAL_ENDINGS];
    uint64_t job_list_commands; /* those of them that ran for REST, the page or `qshield wait` */
    Throttling throttling;

    Moment refreshed; /* when the latest successful query began */
    uint64_t refreshes;
    Duration refresh_time;
    uint64_t refreshes_within[STATS_BUCKETS]; /* cumulative, by STATS_BUCKET_BOUNDS */
} Stats;

/* `command` must outlive the stats. */
void stats_count_call(Stats *stats, const char *command, CallEnding ending);
void stats_count_refresh(Stats *stats, Moment began, Duration took);
/* `cause` is NULL if the scheduler answered. */
void stats_note_health(Stats *stats, const char *command, const char *cause, Moment now);
void stats_note_spender(Stats *stats, ProcessName program);
void stats_note_throttled(Stats *stats, const char *limit, Duration waited, Moment now);
void stats_release(Stats *stats);
uint64_t stats_calls_ended(const Stats *stats, CallEnding ending);

#endif
