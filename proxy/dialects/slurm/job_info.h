/* From a row of our own queries to the description that all schedulers share. */
#ifndef QSHIELD_DIALECTS_SLURM_JOB_INFO_H
#define QSHIELD_DIALECTS_SLURM_JOB_INFO_H

#include "proxy/dialects/slurm/job_rows.h"

/* All but the key, the hosts and the logs. It borrows from the row. */
JobInfo slurm_describe_job(const JobRow *row);
/* Completes `job` and reports it, once for each task in the row. False if the row has no id. */
bool slurm_report_job(const Invocation *invocation, const JobRow *row, JobInfo job, JobSink *sink);

#endif
