/* The user's jobs as one environment sees them: its schedulers, and whether their rosters are fresh. */
#ifndef QSHIELD_CACHE_ROSTER_VIEWPOINT_H
#define QSHIELD_CACHE_ROSTER_VIEWPOINT_H

#include "proxy/cache/roster_sources.h"
#include "proxy/cache/subject.h"

typedef struct Viewpoint Viewpoint;

/* It keeps a copy of the environment. */
Viewpoint *viewpoint_open(Cache *cache, const char *const *environment);
Viewpoint *viewpoint_hold(Viewpoint *viewpoint);
void viewpoint_release(Viewpoint *viewpoint);
void viewpoint_settings(const Viewpoint *viewpoint, Settings *settings);

/* What one request needs. It is fixed at the first look, so that later submits cannot keep it waiting. */
typedef struct {
    /* It has had an answer before. Submits and changes then show with the next round. */
    bool is_following;
    /* It waits for news anyway, and should not hear of every slow refresh. */
    bool is_patient;
    Moment roster_after; /* these two ask for more than the round gives; 0 for no more */
    Moment outcomes_after;

    Moment arrived;
    Moment round;
    Moment marks;
} Demand;

typedef enum {
    LOOK_READY,
    LOOK_PENDING,     /* look again after a wait */
    LOOK_UNAVAILABLE, /* there is nothing young enough, and no query to wait for */
    LOOK_NO_SCHEDULER,
} LookOutcome;

enum { PROBLEM_SIZE = 200 };

typedef struct {
    LookOutcome outcome;
    Sources sources; /* those that have ever answered */
    Moment stamp;    /* the oldest of theirs */
    bool stale;
    bool lacks_outcomes;        /* accounting is failing */
    char problem[PROBLEM_SIZE]; /* a sentence, or empty */
    /* What to wait for until the outcome, or the jobs, may differ. */
    Subject *subject;
    Moment due;
} Look;

/* Called for LOOK_READY, in the transaction in which the rosters were found fresh. */
typedef void LookReader(void *context, Store *store, const Look *look);

/* Starts the queries that are due. `read` may be NULL. */
Look viewpoint_look(Viewpoint *viewpoint, Demand *demand, LookReader *read, void *context);

#endif
