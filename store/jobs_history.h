/*
 * Jobs may come and go while nobody asks for the job list. Such a stretch of time is a gap, until accounting
 * has filled it. Times are in seconds since the epoch.
 */
#ifndef QSHIELD_STORE_JOBS_HISTORY_H
#define QSHIELD_STORE_JOBS_HISTORY_H

#include "store/jobs.h"

typedef struct {
    int64_t gap_from;
    int64_t gap_until;  /* 0 if there is no gap */
    int64_t asked_time; /* when accounting was last asked for the history, or 0 */
    int64_t list_time;  /* of the latest job list */
} History;

History store_history(Store *store, SourceId source);
/* Before a job list is stamped. */
void store_note_gap(Store *store, const JobsUpdate *update);
/* `filled` is the end of the gap that the query has covered, or 0. */
void store_note_history(Store *store, const JobsUpdate *update, int64_t filled);
/* Accounting has a record of this job, or of one of its tasks. Unless the store has it, it is sought, to be
 * asked for once, and this gives true.
 */
bool store_note_record(Store *store, const JobsUpdate *update, JobKey key, int64_t end_time);

#endif
