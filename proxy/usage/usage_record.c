#include "proxy/usage/usage_record.h"

#include "proxy/usage/usage_directory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RECORD_FORMAT UINT64_C(0x3330657375687371)
/* That of version 0.1, which begins in the same way but has fewer counters. */
#define OLD_RECORD_FORMAT UINT64_C(0x3230657375687371)
enum { OLD_COUNTERS = USAGE_BYPASS_REFUSED + 1 };

static const char OTHER[] = "other";

/* A cached call costs next to nothing, so calls only decide between names that cost no real command. */
static uint64_t weight_of(const uint64_t counts[PROGRAM_COUNTERS])
{
    enum { CALLS_TO_A_COMMAND = 1024 };
    return capped_sum(capped_sum(counts[USAGE_REAL_COMMANDS], 0) * CALLS_TO_A_COMMAND, counts[USAGE_CALLS]);
}

/* NULL for a program with no name. */
static ProgramCounts *add_to_program(UsageRecord *record, const char *program, uint64_t weight,
                                     const uint64_t counts[PROGRAM_COUNTERS])
{
    CleanName name = clean_name(program);
    if (!name.text[0] || strcmp(name.text, OTHER) == 0)
        return NULL;
    bool is_known = false;
    for (size_t i = 0; i < USAGE_PROGRAMS; i++)
        is_known |= strcmp(record->programs[i].name.text, name.text) == 0;
    ProgramCounts *own = &record->of_program[tally_add(record->programs, USAGE_PROGRAMS, &name, weight)];
    if (!is_known)
        *own = (ProgramCounts){0};
    for (size_t i = 0; i < PROGRAM_COUNTERS; i++)
        own->counts[i] = capped_sum(own->counts[i], counts[i]);
    return own;
}

static void add_command(ProgramCounts *program, const char *command, uint64_t weight)
{
    CleanName name = clean_name(command);
    if (program && name.text[0])
        tally_add(program->commands, USAGE_COMMANDS, &name, weight);
}

void usage_record_count(UsageRecord *record, const char *command, const char *program,
                        const uint64_t counts[PROGRAM_COUNTERS])
{
    for (size_t i = 0; i < PROGRAM_COUNTERS; i++)
        record->counts[i] = capped_sum(record->counts[i], counts[i]);
    uint64_t weight = weight_of(counts);
    add_command(add_to_program(record, program, weight, counts), command, weight);
}

void usage_record_add(UsageRecord *record, const UsageRecord *more)
{
    for (size_t i = 0; i < USAGE_COUNTERS; i++)
        record->counts[i] = capped_sum(record->counts[i], more->counts[i]);
    for (size_t i = 0; i < USAGE_PROGRAMS; i++) {
        const ProgramCounts *added = &more->of_program[i];
        ProgramCounts *own =
            add_to_program(record, more->programs[i].name.text, more->programs[i].weight, added->counts);
        for (size_t j = 0; j < USAGE_COMMANDS; j++)
            add_command(own, added->commands[j].name.text, added->commands[j].weight);
    }
    demand_merge(&record->status_demand, &more->status_demand);
    demand_merge(&record->submit_demand, &more->submit_demand);
}

static int heaviest_first(const void *left, const void *right)
{
    const ProgramUsage *a = left;
    const ProgramUsage *b = right;
    if (a->real_commands != b->real_commands)
        return a->real_commands < b->real_commands ? 1 : -1;
    if (a->waited != b->waited)
        return a->waited < b->waited ? 1 : -1;
    if (a->calls != b->calls)
        return a->calls < b->calls ? 1 : -1;
    return strcmp(a->program, b->program);
}

static void add_row(ProgramRanking *ranking, const char *program, const char *command,
                    const uint64_t counts[PROGRAM_COUNTERS])
{
    if (program[0] && (counts[USAGE_CALLS] || counts[USAGE_REAL_COMMANDS]))
        ranking->rows[ranking->count++] =
            (ProgramUsage){program, command, counts[USAGE_CALLS], counts[USAGE_REAL_COMMANDS],
                           (Duration)counts[USAGE_WAITED]};
}

ProgramRanking usage_record_programs(const UsageRecord *record)
{
    ProgramRanking ranking = {0};
    uint64_t rest[PROGRAM_COUNTERS];
    memcpy(rest, record->counts, sizeof rest);
    for (size_t i = 0; i < USAGE_PROGRAMS; i++) {
        const ProgramCounts *own = &record->of_program[i];
        add_row(&ranking, record->programs[i].name.text, tally_top(own->commands, USAGE_COMMANDS),
                own->counts);
        for (size_t j = 0; j < PROGRAM_COUNTERS; j++)
            rest[j] -= own->counts[j] < rest[j] ? own->counts[j] : rest[j];
    }
    add_row(&ranking, OTHER, "", rest);
    qsort(ranking.rows, ranking.count, sizeof *ranking.rows, heaviest_first);
    return ranking;
}

ProgramUsage usage_record_top(const UsageRecord *record)
{
    ProgramRanking ranking = usage_record_programs(record);
    for (size_t i = 0; i < ranking.count; i++)
        if (ranking.rows[i].program != OTHER)
            return ranking.rows[i];
    return (ProgramUsage){.program = "", .command = ""};
}

static void take_old_counters(const UsageRecord *stored, UsageRecord *record)
{
    for (size_t i = 0; i < OLD_COUNTERS; i++)
        record->counts[i] = record->summarised[i] = capped_sum(stored->counts[i], 0);
}

bool usage_record_read(int fd, UsageRecord *record)
{
    UsageRecord stored = {0};
    *record = stored;
    ssize_t size = pread(fd, &stored, sizeof stored, 0);
    if (stored.format == OLD_RECORD_FORMAT) {
        take_old_counters(&stored, record);
        return true;
    }
    if (size != (ssize_t)sizeof stored || stored.format != RECORD_FORMAT)
        return false;
    usage_record_add(record, &stored);
    memcpy(record->noticed, stored.noticed, sizeof stored.noticed);
    memcpy(record->summarised, stored.summarised, sizeof stored.summarised);
    return true;
}

bool usage_record_write(int fd, UsageRecord *record)
{
    record->format = RECORD_FORMAT;
    return write_record(fd, record, sizeof *record);
}
