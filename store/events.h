/* Every change to the jobs of jobs.h, numbered, so that a reader can go on from where it stopped. */
#ifndef QSHIELD_STORE_EVENTS_H
#define QSHIELD_STORE_EVENTS_H

#include "store/jobs.h"

enum { EVENTS_KEPT = 50000 };

/* Stored by value: add at the end only. */
typedef enum {
    EVENT_RESET,   /* changes are missing here: read all jobs again */
    EVENT_NEW,     /* a job was first seen */
    EVENT_STATE,   /* its state changed */
    EVENT_DETAILS, /* something else about it did */
    EVENT_REMOVED, /* it ended too long ago */
} EventKind;

typedef struct {
    int64_t number;
    EventKind kind;
    int64_t time; /* when it was noticed, in seconds since the epoch */
    JobState previous_state;
    SourceId source;
    JobInfo job; /* as it was after the change */
} Event;

/* Returns false to stop. The event is valid during the call. */
typedef bool EventVisitor(void *context, const Event *event);

/* 0 if there is none. */
int64_t store_latest_event(Store *store);
/* Those after a number. If that is too old, or not of this store, there is one reset with the latest. */
void store_each_event(Store *store, int64_t after, EventVisitor *visit, void *context);

/* The events of one write transaction. */
typedef struct {
    Store *store;
    int64_t time;
    size_t count;
} EventLog;

/* More than EVENTS_KEPT changes, expected or added, become one reset. */
EventLog events_begin(Store *store, int64_t time, size_t expected);
void events_add(EventLog *log, EventKind kind, SourceId source, JobState previous_state, const JobInfo *job);
void events_finish(EventLog *log);

#endif
