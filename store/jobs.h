/*
 * The user's jobs in the neutral model: those in the job list, and for a while those that have left it.
 * A source is one scheduler on one cluster. The other jobs_*.h do the writing.
 */
#ifndef QSHIELD_STORE_JOBS_H
#define QSHIELD_STORE_JOBS_H

#include "common/job.h"
#include "store/store.h"

typedef uint64_t SourceId;

/* Both ends are included. */
typedef struct {
    JobKey first;
    JobKey last;
} KeyRange;

#define ALL_KEYS ((KeyRange){0, INT64_MAX})

/* What an id stands for: one task, or else a job with all of its tasks. */
KeyRange keys_meant_by(JobKey key);

/* The circumstances of one write. */
typedef struct {
    SourceId source;
    Moment began; /* the query */
    int64_t time; /* now, in seconds since the epoch */
    Duration keep_ended;
    bool was_understood;      /* the query */
    bool records_every_start; /* accounting does, and it has no record of a job that was deleted while waiting
                               */
} JobsUpdate;

/* How much a job needs the details that the job list leaves out. Stored by value. */
typedef enum {
    NEED_NONE,
    NEED_USAGE, /* it has ended; what it used can wait until somebody opens it */
    NEED_WAITING,
    NEED_STARTED,
    NEED_STUCK,
    NEED_ASKED,
} DetailsNeed;

/* When the query began that the source's jobs are from; 0 if there was none since the boot. */
Moment store_job_list_stamp(Store *store, SourceId source);
/* Whether some job's outcome is sought that accounting has not been asked for since that moment. */
bool store_seeks_outcomes(Store *store, SourceId source, Moment since);
/* The same, but the longer an outcome has been sought, the longer ago it must have been asked for. */
bool store_has_outcomes_due(Store *store, SourceId source, Moment since);

enum { MATCH_NOT_STUCK = 1, MATCH_STUCK = 2 };

typedef struct {
    KeyRange keys;
    unsigned states;   /* bits by JobState; these three are 0 for any */
    unsigned outcomes; /* bits by JobOutcome */
    unsigned stuck;
    Bytes user; /* these three are empty for any */
    Bytes queue;
    Bytes name;    /* a pattern of SQL's GLOB */
    bool with_old; /* also those that ended too long ago to be listed */
} JobFilter;

/* Returns false to stop. The job is valid during the call. */
typedef bool JobVisitor(void *context, const JobInfo *job);

/* In key order. */
void store_each_job(Store *store, SourceId source, const JobFilter *filter, JobVisitor *visit, void *context);
/* Visits the first in the range, if there is one, and returns its need. */
DetailsNeed store_first_job(Store *store, SourceId source, KeyRange keys, bool with_old, JobVisitor *visit,
                            void *context);

typedef void CountVisitor(void *context, Bytes queue, JobState state, size_t count);

/* The counts are kept up to date with the jobs, so this reads no job. */
void store_each_count(Store *store, SourceId source, CountVisitor *visit, void *context);
size_t store_count_stuck(Store *store, SourceId source);

/* How far some jobs have come. It includes those that ended too long ago to be shown. */
typedef struct {
    size_t counts[JOB_STATE_COUNT];
    size_t stuck;
    /* Of the outcomes that accounting has yet to give, the one that has been sought for the shortest time. */
    bool seeking;
    Moment sought_since;
    Moment asked; /* when the latest query for it began, or 0 */
} Progress;

Progress store_progress(Store *store, SourceId source, KeyRange keys);

#endif
