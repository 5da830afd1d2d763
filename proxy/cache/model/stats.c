#include "proxy/cache/model/stats.h"

#include <string.h>

const char *const CALL_ENDING_NAMES[CALL_ENDINGS] = {"hit",  "miss",     "stale",    "passed",
                                                     "free", "bypassed", "abandoned"};
const char *const REAL_ENDING_NAMES[REAL_ENDINGS] = {"ok", "doubtful", "failed", "passed"};
const Duration STATS_BUCKET_BOUNDS[STATS_BUCKETS] = {25 * MILLISECOND, 100 * MILLISECOND, 500 * MILLISECOND,
                                                     SECOND,           3 * SECOND,        10 * SECOND,
                                                     30 * SECOND,      2 * MINUTE};

void stats_count_call(Stats *stats, const char *command, CallEnding ending)
{
    for (CommandStats *row = stats->commands; row < stats->commands + STATS_COMMANDS; row++) {
        if (!row->command || strcmp(row->command, command) == 0) {
            row->command = command;
            row->endings[ending]++;
            return;
        }
    }
}

void stats_count_refresh(Stats *stats, Moment began, Duration took)
{
    stats->refreshed = later_of(stats->refreshed, began);
    stats->refreshes++;
    stats->refresh_time += took;
    for (size_t i = 0; i < STATS_BUCKETS; i++)
        stats->refreshes_within[i] += took <= STATS_BUCKET_BOUNDS[i];
}

uint64_t stats_calls_ended(const Stats *stats, CallEnding ending)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < STATS_COMMANDS; i++)
        sum += stats->commands[i].endings[ending];
    return sum;
}
