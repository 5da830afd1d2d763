/*
 * Takes in the jobs of one command while it runs, with no transaction open. What differs from the store waits
 * in a file, so the memory needed is 16 bytes for each listed job.
 */
#ifndef QSHIELD_STORE_JOBS_DIFF_H
#define QSHIELD_STORE_JOBS_DIFF_H

#include "store/jobs.h"

typedef struct JobDiff JobDiff;

/* Its file, which has no name, is in `directory`. */
JobDiff *job_diff_open(const char *directory);
/* For a job list: reads what the last one listed, to compare with. Call it in a transaction. */
void job_diff_recall(JobDiff *diff, Store *store, SourceId source);
void job_diff_add(JobDiff *diff, const JobInfo *job);
void job_diff_close(JobDiff *diff);

Moment job_diff_recalled_stamp(const JobDiff *diff);
size_t job_diff_news_count(const JobDiff *diff);
/* The jobs that are new or have changed, as they came. Trouble with the file fails the transaction. */
void job_diff_each_new(JobDiff *diff, Store *store, JobVisitor *visit, void *context);
/* Steps through the jobs that were listed and did not come again. `*position` starts at 0. */
bool job_diff_next_gone(const JobDiff *diff, size_t *position, JobKey *key);

#endif
