#include "proxy/cache/model/stats.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

const char *const CALL_ENDING_NAMES[CALL_ENDINGS] = {"hit",  "miss",     "stale",    "passed",
                                                     "free", "bypassed", "abandoned"};
const char *const REAL_ENDING_NAMES[REAL_ENDINGS] = {"ok", "doubtful", "failed", "passed"};
const Duration STATS_BUCKET_BOUNDS[STATS_BUCKETS] = {25 * MILLISECOND, 100 * MILLISECOND, 500 * MILLISECOND,
                                                     SECOND,           3 * SECOND,        10 * SECOND,
                                                     30 * SECOND,      2 * MINUTE};

/* The last row takes what finds no other. */
static CommandStats *row_of(Stats *stats, const char *command)
{
    CommandStats *row = stats->commands;
    while (row < stats->commands + STATS_COMMANDS - 1 && row->command && strcmp(row->command, command) != 0)
        row++;
    row->command = row->command ? row->command : command;
    return row;
}

void stats_count_call(Stats *stats, const char *command, CallEnding ending)
{
    row_of(stats, command)->endings[ending]++;
}

void stats_note_health(Stats *stats, const char *command, const char *cause, Moment now)
{
    CommandStats *row = row_of(stats, command);
    free(row->cause);
    row->cause = cause ? duplicate(cause) : NULL;
    row->failing_since = !cause ? 0 : row->failing_since ? row->failing_since : now;
    row->failed = cause ? now : 0;
}

/* The votes are capped, so that a program that has stopped is soon outvoted. */
void stats_note_spender(Stats *stats, ProcessName program)
{
    enum { MOST_VOTES = 20 };
    Throttling *throttling = &stats->throttling;
    if (!throttling->votes)
        throttling->heaviest = program;
    if (strcmp(throttling->heaviest.text, program.text) != 0)
        throttling->votes--;
    else if (throttling->votes < MOST_VOTES)
        throttling->votes++;
}

void stats_note_throttled(Stats *stats, const char *limit, Duration waited, Moment now)
{
    Throttling *throttling = &stats->throttling;
    throttling->calls++;
    throttling->waited += waited;
    throttling->latest = now;
    throttling->limit = limit ? limit : throttling->limit;
}

void stats_release(Stats *stats)
{
    for (size_t i = 0; i < STATS_COMMANDS; i++)
        free(stats->commands[i].cause);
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
