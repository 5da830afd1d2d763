/* Which jobs accounting is to be asked about, and what it said of them. */
#ifndef QSHIELD_STORE_JOBS_OUTCOMES_H
#define QSHIELD_STORE_JOBS_OUTCOMES_H

#include "store/jobs_diff.h"

/* How long after a job's end its record may appear: Grid Engine writes its accounting file every 15 s. */
#define ACCOUNTING_LAG (20 * SECOND)
/* For how long accounting is asked about a job before its outcome stays unknown. */
#define OUTCOME_PATIENCE (2 * MINUTE)

/* Seeks the outcome of an id that no job has: one that came and went between two job lists, or an array. */
void store_seek_outcome(Store *store, SourceId source, JobKey key, Moment now);
/* The same. If the id's job has left the job list, also has accounting asked whether it has run again. */
void store_seek_latest_outcome(Store *store, SourceId source, JobKey key, Moment now);
/*
 * For an id that a submit printed no sooner than `time`, and that the job list lacks. An older job of that id
 * is forgotten.
 */
void store_seek_submitted(Store *store, const JobsUpdate *update, JobKey key, int64_t time);
/* Adds the keys whose outcome is sought, in order. */
void store_sought_jobs(Store *store, SourceId source, JobKeys *keys);

/* `asked` holds the keys that the query was given. */
void store_publish_outcomes(Store *store, const JobsUpdate *update, JobDiff *diff, const JobKeys *asked);

#endif
