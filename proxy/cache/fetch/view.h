/*
 * A view is a real binary with its format options and its environment: all calls that differ only in their
 * job ids. This is what the event loop knows of each.
 */
#ifndef QSHIELD_CACHE_VIEW_H
#define QSHIELD_CACHE_VIEW_H

#include "common/limits.h"
#include "proxy/cache/fetch/cluster.h"
#include "proxy/cache/fetch/trust.h"
#include "proxy/cache/model/planner.h"

typedef struct {
    Entry entry;
    Buffer command; /* for people */
    Moment used;
    Trust trust;
    unsigned undecided;
    ViewDemand demand;

    /* As last read from the store. */
    Moment swept;
    size_t size;

    /* For its next bulk query. */
    JobKeys wishes;
    Moment sweep_after;
    bool is_rationed;
    Moment try_variant_at;

    /* From its latest. */
    Moment fetched;
    size_t jobs_per_id;
    size_t jobs_loaded;     /* by a sweep that takes no ids */
    uint64_t changes_taken; /* of cluster_changes() */
} View;

/* {0} is valid. */
typedef struct {
    View *items[LIMIT_VIEWS];
} Views;

View *views_find(const Views *views, uint64_t id);
/* Inside a transaction. It may evict the idle view that was used longest ago. NULL if none is idle. */
View *views_add(Views *views, Store *store, const Request *request);
void views_release(Views *views);

/* Has the next bulk query cover the call's jobs. */
void view_wish(View *view, const Call *call);
/* Why its calls are cached whole; NULL if they are sliced, or have yet to be checked. */
const char *view_problem(const View *view, Moment now);

#endif
