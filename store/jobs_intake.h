/*
 * Takes in the jobs of one command while it runs, with no transaction open. What differs from the store waits
 * in a file, so the memory needed is 16 bytes for each listed job.
 */
#ifndef QSHIELD_STORE_JOBS_INTAKE_H
#define QSHIELD_STORE_JOBS_INTAKE_H

#include "store/jobs.h"

typedef struct Intake Intake;

/* Its file, which has no name, is in `directory`. */
Intake *intake_open(const char *directory);
/* For a job list: reads what the last one listed, to compare with. Call it in a transaction. */
void intake_recall(Intake *intake, Store *store, SourceId source);
void intake_add(Intake *intake, const JobInfo *job);
void intake_close(Intake *intake);

Moment intake_recalled_stamp(const Intake *intake);
size_t intake_news_count(const Intake *intake);
/* The jobs that are new or have changed, as they came. Trouble with the file fails the transaction. */
void intake_each_new(Intake *intake, Store *store, JobVisitor *visit, void *context);
/* Steps through the jobs that were listed and did not come again. `*position` starts at 0. */
bool intake_next_gone(const Intake *intake, size_t *position, JobKey *key);

#endif
