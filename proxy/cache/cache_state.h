/* The cache's parts, for the files of this folder. Those in its subfolders get only the parts that they need.
 */
#ifndef QSHIELD_CACHE_CACHE_STATE_H
#define QSHIELD_CACHE_CACHE_STATE_H

#include "proxy/cache/fetch/view.h"
#include "proxy/cache/run/site_link.h"
#include "proxy/cache/setup.h"

struct Cache {
    CacheSetup setup;
    char *user;
    char *home;

    Queue queue;
    Timers timers;
    Database database;
    Trimmer trimmer;
    EntryTable entries;
    Views views;
    JobNews news;
    Fetcher fetcher;
    SiteLink site;

    size_t callers;
    size_t caller_bytes;
    struct {
        pid_t pid;
        Moment until;
        ProcessName name;
    } parent;          /* of the latest caller */
    Settings settings; /* of the latest request */
    Moment idle_at;
    Stats stats;
};

#endif
