/* A user's running totals on this host: the file that proxies add to and `qshield report` reads. */
#ifndef QSHIELD_USAGE_USAGE_RECORD_H
#define QSHIELD_USAGE_USAGE_RECORD_H

#include "common/clock.h"

#include <stdbool.h>
#include <stddef.h>

#define USAGE_FILE "usage"

enum { TALLY_NAME_SIZE = 32, TALLY_SLOTS = 16 };

/* The most frequent names, in bounded room. Exact up to TALLY_SLOTS different ones. */
typedef struct {
    struct {
        char name[TALLY_NAME_SIZE];
        uint64_t count;
    } slots[TALLY_SLOTS];
} Tally;

typedef enum {
    USAGE_CALLS,
    USAGE_REAL_COMMANDS,
    USAGE_WAITED, /* microseconds */
    USAGE_THROTTLED,
    USAGE_BYPASSED,
    USAGE_BYPASS_REFUSED,
    USAGE_COUNTERS
} UsageCounter;

/* What syslog is told about. */
typedef enum {
    NOTICE_THROTTLED,
    NOTICE_BYPASSED,
    NOTICE_BYPASS_REFUSED,
    NOTICE_SITE_FILE_BROKEN,
    NOTICE_SHARED_BUDGET_DOWN,
    NOTICE_SUMMARY,
    NOTICE_KINDS
} Notice;

/* Stored as it is. Change RECORD_FORMAT with it. */
typedef struct {
    uint64_t format;
    uint64_t counts[USAGE_COUNTERS];
    Tally commands;
    Tally programs;
    /* Kept here, so that neither restarts nor many processes multiply the lines in syslog. */
    Moment noticed[NOTICE_KINDS];
    uint64_t summarised[USAGE_COUNTERS];
} UsageRecord;

/* Names are cut short, and all but letters, digits and `+-._:` become `?`, so they are safe anywhere. */
void tally_add(Tally *tally, const char *name, uint64_t count);
/* Empty if nothing was added. */
const char *tally_top(const Tally *tally);

/* Adds the counts and tallies of `more`, which may hold any bytes at all. */
void usage_record_add(UsageRecord *record, const UsageRecord *more);
/* False, with an empty record, if the file is not one. Safe whatever the file holds. */
bool usage_record_read(int fd, UsageRecord *record);
bool usage_record_write(int fd, UsageRecord *record);

#endif
