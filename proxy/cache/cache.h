/* The cache as the rest of the proxy sees it. Everything here is for the event loop's thread. */
#ifndef QSHIELD_CACHE_CACHE_H
#define QSHIELD_CACHE_CACHE_H

#include "proxy/cache/runner.h"
#include "proxy/settings/settings.h"
#include "proxy/site/usage.h"
#include "shims/runtime.h"
#include "shims/wire.h"

typedef struct Cache Cache;
typedef struct Caller Caller;
typedef struct Query Query;

/* The cache borrows all of these. */
typedef struct {
    const Runtime *runtime;
    SettingsSources *settings;
    /* Variables that count for every call, below the caller's own. May be NULL. */
    const char *const *environment;
    Usage *usage;

    /* For tests. The first runs commands; the second must see to it that workers_perform() is called. */
    const Runner *runner;
    void (*start_work)(Query *query);
} CacheSetup;

Cache *cache_open(const CacheSetup *setup);
/* Readable when cache_advance() has work. */
int cache_descriptor(const Cache *cache);
/* Does what is due. Call it before each sleep; it returns when to call it again at the latest. */
Moment cache_advance(Cache *cache);
/* Every caller must have been released. Ends the commands that are running. */
void cache_close(Cache *cache);

typedef struct {
    pid_t pid; /* the shim's */
    /* Called once, maybe before cache_ask() returns. It must not release the caller. */
    void (*reply)(void *context, const Reply *reply);
    void *context;
} Asker;

/* Takes over `body`, a shim's request. NULL if that is malformed. */
Caller *cache_ask(Cache *cache, Buffer *body, Asker asker);
/* A caller that has had no reply counts as having hung up. */
void caller_release(Caller *caller);

/* Ends the round. If the site's min_interval forbids that, returns how long it still does. */
Duration cache_end_round(Cache *cache);
/* When the proxy may leave if nobody asks again. */
Moment cache_idle_at(const Cache *cache);
/* Counts as a request, for cache_idle_at(). */
void cache_keep_alive(Cache *cache, Duration idle_exit);
/* The settings of the latest call, or before that the proxy's own. */
const Settings *cache_settings(const Cache *cache);

#endif
