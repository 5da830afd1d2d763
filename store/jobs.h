/*
 * The user's jobs in the neutral model: those that the roster lists, and for a while those that have left it.
 * A source is one scheduler on one cluster. jobs_update.h does the writing.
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

/* When the query began that the source's jobs are from; 0 if there was none since the boot. */
Moment store_job_list_stamp(Store *store, SourceId source);
/* Whether some job's outcome is sought that accounting has not been asked for since that moment. */
bool store_seeks_outcomes(Store *store, SourceId source, Moment since);

typedef struct {
    KeyRange keys;
    unsigned states; /* bits by JobState; 0 for any */
    Bytes queue;     /* these two are empty for any */
    Bytes name;      /* a pattern of SQL's GLOB */
} JobFilter;

/* Returns false to stop. The job is valid during the call. */
typedef bool JobVisitor(void *context, const JobInfo *job);

/* In key order. */
void store_each_job(Store *store, SourceId source, const JobFilter *filter, JobVisitor *visit, void *context);
/* Visits the job of just this key. False if there is none. */
bool store_find_job(Store *store, SourceId source, JobKey key, JobVisitor *visit, void *context);

typedef void CountVisitor(void *context, Bytes queue, JobState state, size_t count);

/* The counts are kept up to date with the jobs, so this reads no job. */
void store_each_count(Store *store, SourceId source, CountVisitor *visit, void *context);

/* How far some jobs have come. It includes those that ended too long ago to be shown. */
typedef struct {
    size_t counts[JOB_STATE_COUNT];
    /* Of the outcomes that accounting has yet to give, the one that has been sought for the shortest time. */
    bool seeking;
    Moment sought_since;
    Moment asked; /* when the latest query for it began, or 0 */
} Progress;

Progress store_progress(Store *store, SourceId source, KeyRange keys);

#endif
