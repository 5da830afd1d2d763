/*
 * No command shows all of a job, so a stored job is the sum of several reports. Ids are reused and ended jobs
 * are requeued, so the reports must be about the same run. These are the rules for both.
 */
#ifndef QSHIELD_STORE_JOBS_MERGE_H
#define QSHIELD_STORE_JOBS_MERGE_H

#include "common/job.h"

typedef enum {
    RUN_EARLIER,
    RUN_MAYBE_EARLIER, /* it ended just before the other began, which may be the hosts' clocks */
    RUN_SAME,
    RUN_LATER,
} RunOrder;

/* Which run a report is about, beside the one that is known. Without times, the same. */
RunOrder run_order(const JobInfo *report, const JobInfo *known);

/* Whether it is done or failed, rather than live or ended in an unknown way. */
bool job_has_result(const JobInfo *job);
bool job_lacks_usage(const JobInfo *job);
bool job_is_waiting(const JobInfo *job);

/* These give the job after a report about the same run. Its texts point into both. */
JobInfo job_after_listing(const JobInfo *known, const JobInfo *listed);
JobInfo job_after_details(const JobInfo *known, const JobInfo *details);
JobInfo job_after_accounting(const JobInfo *known, const JobInfo *record);
/* Of a live job that is no longer in the job list. */
JobInfo job_after_leaving(const JobInfo *known);

#endif
