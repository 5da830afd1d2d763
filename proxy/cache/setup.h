/* What a cache is opened with. */
#ifndef QSHIELD_CACHE_SETUP_H
#define QSHIELD_CACHE_SETUP_H

#include "common/runtime.h"
#include "proxy/cache/run/runner.h"
#include "proxy/dialects/dialect.h"
#include "proxy/usage/usage.h"

typedef struct Cache Cache;
struct Task;

/* The cache borrows all of these. */
typedef struct {
    const Runtime *runtime;
    SettingsSources *settings;
    /* Variables that count for every call, below the caller's own. May be NULL. */
    const char *const *environment;
    Usage *usage;
    /* If set, jobs are listed for this dialect alone, and they are everybody's. */
    const Dialect *all_users_of;

    /* For tests. The first runs commands; the second must see to it that queue_perform() is called. */
    const Runner *runner;
    void (*start_work)(struct Task *task);
} CacheSetup;

#endif
