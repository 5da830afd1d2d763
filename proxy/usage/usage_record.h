/* A user's running totals on this host: the file that proxies add to and `qshield report` reads. */
#ifndef QSHIELD_USAGE_USAGE_RECORD_H
#define QSHIELD_USAGE_USAGE_RECORD_H

#include "proxy/usage/demand.h"
#include "proxy/usage/tally.h"

#include <stdbool.h>

#define USAGE_FILE "usage"

enum { USAGE_PROGRAMS = 24, USAGE_COMMANDS = 6 };

typedef enum {
    USAGE_CALLS,
    USAGE_REAL_COMMANDS,
    USAGE_WAITED, /* microseconds */
    USAGE_THROTTLED,
    USAGE_BYPASSED,
    USAGE_BYPASS_REFUSED,
    USAGE_WOULD_THROTTLE,
    USAGE_WOULD_WAIT, /* microseconds */
    USAGE_WOULD_SKIP,
    USAGE_SUBMITS,
    USAGE_COUNTERS
} UsageCounter;

/* The first counters are also kept for each program. */
enum { PROGRAM_COUNTERS = USAGE_WAITED + 1 };

/* What syslog is told about. */
typedef enum {
    NOTICE_THROTTLED,
    NOTICE_WOULD_THROTTLE,
    NOTICE_BYPASSED,
    NOTICE_BYPASS_REFUSED,
    NOTICE_SITE_FILE_BROKEN,
    NOTICE_SHARED_BUDGET_DOWN,
    NOTICE_SUMMARY,
    NOTICE_KINDS
} Notice;

typedef struct {
    uint64_t counts[PROGRAM_COUNTERS];
    TallySlot commands[USAGE_COMMANDS];
} ProgramCounts;

/* Stored as it is. Change RECORD_FORMAT with it. */
typedef struct {
    uint64_t format;
    uint64_t counts[USAGE_COUNTERS];
    TallySlot programs[USAGE_PROGRAMS];
    ProgramCounts of_program[USAGE_PROGRAMS]; /* since the program got its slot */
    Demand status_demand;
    Demand submit_demand;
    /* Kept here, so that neither restarts nor many processes multiply the lines in syslog. */
    Moment noticed[NOTICE_KINDS];
    uint64_t summarised[USAGE_COUNTERS];
} UsageRecord;

/* One calling program. The names point into the record. */
typedef struct {
    const char *program; /* "other" for those that found no slot, and calls of no known program */
    const char *command; /* the one that cost the most real commands; may be empty */
    uint64_t calls;
    uint64_t real_commands;
    Duration waited;
} ProgramUsage;

/* The rows add up to the record's totals. Most real commands first, then most waiting, then most calls. */
typedef struct {
    ProgramUsage rows[USAGE_PROGRAMS + 1];
    size_t count;
} ProgramRanking;

/* Adds to the totals, and to the program's. Either name may be NULL. */
void usage_record_count(UsageRecord *record, const char *command, const char *program,
                        const uint64_t counts[PROGRAM_COUNTERS]);
/* Adds the counts of `more`, which may hold any bytes at all. */
void usage_record_add(UsageRecord *record, const UsageRecord *more);
ProgramRanking usage_record_programs(const UsageRecord *record);
/* The first known program of that ranking; the names are empty if there is none. */
ProgramUsage usage_record_top(const UsageRecord *record);

/* False, with an empty record, if the file is not one. Safe whatever the file holds. */
bool usage_record_read(int fd, UsageRecord *record);
bool usage_record_write(int fd, UsageRecord *record);

#endif
