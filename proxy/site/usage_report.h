/* The totals of every user of this host. Users own these files, so nothing about them is trusted. */
#ifndef QSHIELD_SITE_USAGE_REPORT_H
#define QSHIELD_SITE_USAGE_REPORT_H

#include "proxy/usage/usage_record.h"

#include <sys/types.h>

typedef struct {
    uid_t uid;
    char *name; /* printable ASCII */
    UsageRecord record;
} UserUsage;

/* {0} is valid. */
typedef struct {
    UserUsage *users;
    size_t count;
    size_t capacity;
} UsageReport;

/*
 * Reads PARENT/qshield-UID[.SUFFIX]/usage under each of the NULL-terminated `parents`. Most real commands
 * first, then most waiting.
 */
UsageReport usage_report_read(const char *const *parents);
void usage_report_release(UsageReport *report);

#endif
