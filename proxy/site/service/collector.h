/* One watch for everybody: the cache's job list of all users, renewed while anybody asks. */
#ifndef QSHIELD_SERVICE_COLLECTOR_H
#define QSHIELD_SERVICE_COLLECTOR_H

#include "proxy/cache/job_sources.h"
#include "proxy/site/service/owners.h"

enum { TIMINGS_KEPT = 3 };

/* The cluster's states, whichever host collected them. */
typedef struct {
    Owners owners;
    Moment began; /* their query; 0 if they are not to be used */
    Duration gap; /* how old they get before newer ones are here */
    Moment wanted_since;
    Moment wanted_until;
    Moment wanted_elsewhere_until; /* on another host */
    bool has_news;
} ClusterStates;

typedef struct {
    Cache *cache;
    JobSources *job_sources;
    const Settings *site;
    ClusterStates *states;
    /* Gets each diff once it is applied. May be NULL. */
    void (*collected)(void *context, Bytes diff);
    void *context;
} CollectorSetup;

typedef struct {
    CollectorSetup setup;
    bool is_relieved; /* by another host */
    bool is_failing;
    uint64_t lists;

    Moment round; /* when the list that is being fetched was demanded; 0 if none is */
    Moment next_round;
    Duration timings[TIMINGS_KEPT];
    JobDemand demand;
    Waiter waiter;
    bool is_waiting; /* for the cache, which may yet bring the list */
    bool is_woken;

    /* While it `is_reading`, a worker owns the rest. */
    bool is_reading;
    SourceId source;
    int64_t cursor; /* the latest event that was applied, or -1 to read all jobs */
    Moment stamp;
    Buffer diff;
    bool needs_all;
} Collector;

/* It must not move afterwards. */
void collector_open(Collector *collector, const CollectorSetup *setup);
/* Returns when to call it again at the latest. */
Moment collector_advance(Collector *collector);
/* The time from the start of one list to the next, such that the query takes a twentieth of it at most. */
Duration collector_period(const Collector *collector);
/* Call it before cache_close(), and release the collector after. */
void collector_stop(Collector *collector);
void collector_release(Collector *collector);

#endif
