/*
 * The cache as the rest of the proxy sees it, beside caller.h for shims and job_sources.h for REST.
 * Everything here is for the event loop's thread.
 */
#ifndef QSHIELD_CACHE_CACHE_H
#define QSHIELD_CACHE_CACHE_H

#include "common/wire.h"
#include "proxy/cache/model/stats.h"
#include "proxy/cache/model/waiting.h"
#include "proxy/cache/setup.h"
#include "store/store.h"

Cache *cache_open(const CacheSetup *setup);
/* Readable when cache_advance() has work. */
int cache_descriptor(const Cache *cache);
/* Does what is due. Call it before each sleep; it returns when to call it again at the latest. */
Moment cache_advance(Cache *cache);
/* Every caller must have been released. Ends the commands that are running. */
void cache_close(Cache *cache);

typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE } StoreAccess;

typedef struct {
    StoreAccess access;
    /* On a worker, in a transaction. With ACCESS_NONE there is no store, and it may block on a file. */
    void (*work)(void *context, Store *store);
    /* On the loop, exactly once, also if the work never ran. */
    void (*done)(void *context, bool succeeded);
    void *context;
} Offload;

/* For work that is too long for the event loop. */
void cache_offload(Cache *cache, Offload offload);

/* Wakes the waiter when the list's waiters wake, or at `due`. */
void cache_wait(Cache *cache, Waiter *waiter, WaitList *list, Moment due);

/* Expires every answer. If the site's min_interval forbids that, returns how long it still does. */
Duration cache_expire(Cache *cache);
/* When the proxy may leave if nobody asks again. */
Moment cache_idle_at(const Cache *cache);
/* Counts as a request, for cache_idle_at(). */
void cache_keep_alive(Cache *cache, Duration idle_exit);
/* The settings of the latest call, or before that the proxy's own. */
const Settings *cache_settings(const Cache *cache);
Usage *cache_usage(const Cache *cache);

const Stats *cache_stats(const Cache *cache);
/* How many renewals could start now. */
double cache_tokens(Cache *cache);
/* How many real commands wait for a token now. */
size_t cache_commands_waiting(const Cache *cache);
/* The server's command that has run longest, as a printable name, and since when; NULL if none runs. */
const char *cache_longest_running(const Cache *cache, Moment *began);

typedef struct {
    const char *command; /* with its format options; printable */
    const char
        *reason; /* why its calls are cached whole; NULL if they are sliced, or have yet to be checked */
    bool trusted;
    size_t jobs;
} FormatReport;

void cache_each_format(const Cache *cache, void (*visit)(void *context, const FormatReport *format),
                       void *context);

#endif
