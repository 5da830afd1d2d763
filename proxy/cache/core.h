/* The cache's state, for the files of this folder. */
#ifndef QSHIELD_CACHE_CORE_H
#define QSHIELD_CACHE_CORE_H

#include "proxy/cache/detect.h"
#include "proxy/cache/gate.h"
#include "proxy/cache/journal.h"
#include "proxy/cache/ledger.h"
#include "proxy/cache/run/budget.h"
#include "proxy/cache/upkeep.h"
#include "proxy/cache/views/view.h"
#include "proxy/cache/workers.h"

struct Cache {
    /* These never change, or are safe on any thread. */
    CacheSetup setup;
    char *user;
    char *home;
    char *store_path;
    Budget *budget;
    Ledgers *ledgers;
    Workers workers;

    Store *store; /* for reading; see upkeep_store_is_usable() */
    Upkeep upkeep;
    Journal journal;
    Notes notes;
    Moment forced; /* when a user last ended a round */

    Gate gate;
    Subjects subjects;
    Detections detections;
    Views views;
    /* While its waiters wake: a real answer that is not in the store. */
    const struct Fetched *unstored;

    size_t callers;
    size_t caller_bytes;
    struct {
        pid_t pid;
        Moment until;
        ProcessName name;
    } parent; /* of the latest caller */
    Settings settings;
    Moment idle_at;
    Stats stats;
};

/* Reads the shims' new marks. Do so before judging an answer. */
void cache_read_marks(Cache *cache);
/* The settings that the request would get now. */
void cache_resolve(Cache *cache, const Request *request, Settings *settings);
/* Fills in the request's settings and starts a round if the last has ended. Returns when this round began. */
Moment cache_admit(Cache *cache, Request *request);

#endif
