/* Writes what the job list said into the jobs, their counts and the events. */
#ifndef QSHIELD_STORE_JOBS_UPDATE_H
#define QSHIELD_STORE_JOBS_UPDATE_H

#include "store/jobs_diff.h"

/* Live jobs that left become JOB_ENDED. Accounting is then to be asked about those, and all others that left.
 */
void store_publish_job_list(Store *store, const JobsUpdate *update, JobDiff *diff);

#endif
