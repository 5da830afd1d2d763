/* A view is a real binary, its format and its environment. This is what the event loop knows of each. */
#ifndef QSHIELD_VIEWS_VIEW_H
#define QSHIELD_VIEWS_VIEW_H

#include "common/limits.h"
#include "proxy/cache/caller.h"
#include "proxy/cache/views/asked.h"
#include "proxy/cache/views/trust.h"

/* Why calls have missed in this round. */
typedef struct {
    Moment round;
    size_t outdated;    /* since the latest sweep */
    size_t unexplained; /* since the latest discovery */
    size_t bearable;    /* this many of those start the next */
    NumberTable calls;  /* the different ones, in SCOPE_CLUSTER */
    bool was_busy;      /* there were enough of those in the round before */
} Misses;

typedef struct {
    Subject subject;
    Buffer command; /* for people */
    Moment used;
    uint64_t only_call; /* 0 once it has met a second */
    Trust trust;
    unsigned undecided;

    /* As last read from the store. */
    Moment swept;
    size_t size;
    size_t records;

    /* For its next bulk query. */
    JobKeys wishes;
    Moment sweep_after;
    Moment try_variant_at;
    bool discovers;
    Moment fetched; /* when the latest good one began */
    Misses misses;
} View;

typedef struct {
    View *items[LIMIT_VIEWS];
    Asked *asked;
} Views;

void views_open(Views *views);
void views_release(Views *views);

/* These two read the loop's store, inside a transaction. NULL if the call is to be cached whole. */
View *view_of(const Caller *caller);
Draft view_draft(View *view, Caller *caller);

#endif
