/* Writes what a roster or accounting said into the jobs, their counts and the events. */
#ifndef QSHIELD_STORE_JOBS_UPDATE_H
#define QSHIELD_STORE_JOBS_UPDATE_H

#include "store/jobs_intake.h"

/* For how long accounting is asked about a job before its outcome stays unknown. */
#define OUTCOME_PATIENCE (2 * MINUTE)

typedef struct {
    SourceId source;
    Moment began; /* the query */
    int64_t time; /* now, in seconds since the epoch */
    Duration keep_ended;
} JobsUpdate;

/* Jobs that left become JOB_ENDED, and the outcome of every JOB_ENDED is then sought. */
void store_publish_job_list(Store *store, const JobsUpdate *update, Intake *intake);
/* `asked` holds the keys that the query was given. */
void store_publish_outcomes(Store *store, const JobsUpdate *update, Intake *intake, const JobKeys *asked);

/* Seeks the outcome of an id that no job has: one that came and went between two rosters, or an array. */
void store_seek_outcome(Store *store, SourceId source, JobKey key, Moment now);
/* Adds the keys whose outcome is sought, in order. */
void store_sought_jobs(Store *store, SourceId source, JobKeys *keys);

#endif
