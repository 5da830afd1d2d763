/* What the cache has done since the proxy started, for `qshield status` and the metrics. */
#ifndef QSHIELD_CACHE_STATS_H
#define QSHIELD_CACHE_STATS_H

#include "common/clock.h"

#include <stddef.h>

typedef enum {
    CALL_ENDED_HIT,   /* answered at once */
    CALL_ENDED_MISS,  /* answered after a query */
    CALL_ENDED_STALE, /* given a safe answer from an earlier round */
    CALL_ENDED_PASSED,
    CALL_ENDED_FREE,
    CALL_ENDED_BYPASSED,
    CALL_ENDED_ABANDONED,
    CALL_ENDINGS,
} CallEnding;

typedef enum { REAL_OK, REAL_DOUBTFUL, REAL_FAILED, REAL_PASSED, REAL_ENDINGS } RealEnding;

extern const char *const CALL_ENDING_NAMES[CALL_ENDINGS];
extern const char *const REAL_ENDING_NAMES[REAL_ENDINGS];

enum { STATS_COMMANDS = 32, STATS_BUCKETS = 8 };
extern const Duration STATS_BUCKET_BOUNDS[STATS_BUCKETS];

typedef struct {
    const char *command; /* NULL in the rows that are not in use */
    uint64_t endings[CALL_ENDINGS];
} CommandStats;

typedef struct {
    uint64_t calls; /* those that still wait included */
    CommandStats commands[STATS_COMMANDS];
    uint64_t real_commands[REAL_ENDINGS];

    Moment refreshed; /* when the latest successful query began */
    uint64_t refreshes;
    Duration refresh_time;
    uint64_t refreshes_within[STATS_BUCKETS]; /* cumulative, by STATS_BUCKET_BOUNDS */
} Stats;

/* `command` must outlive the stats. */
void stats_count_call(Stats *stats, const char *command, CallEnding ending);
void stats_count_refresh(Stats *stats, Moment began, Duration took);
uint64_t stats_calls_ended(const Stats *stats, CallEnding ending);

#endif
