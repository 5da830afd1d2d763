/* The totals of every user of this host. Users own these files, so nothing about them is trusted. */
#ifndef QSHIELD_SITE_CENSUS_H
#define QSHIELD_SITE_CENSUS_H

#include "common/buffer.h"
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
} Census;

/* Reads PARENT/qshield-UID/usage under each of the NULL-terminated `parents`. Most real commands first. */
Census census_take(const char *const *parents);
void census_release(Census *census);

void census_as_table(const Census *census, Buffer *text);
void census_as_json(const Census *census, Buffer *text);
void census_as_prometheus(const Census *census, Buffer *text);

#endif
