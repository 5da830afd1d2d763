/* A job's JSON in words, for a terminal. Whatever the scheduler said stays text. */
#ifndef QSHIELD_CLI_JOB_TEXT_H
#define QSHIELD_CLI_JOB_TEXT_H

#include "common/buffer.h"

#include <jansson.h>

/* Each adds nothing for null, and returns the columns that it took. */
size_t add_json_text(Buffer *text, const json_t *value);
size_t add_local_time(Buffer *text, const json_t *value, const char *format);

/* In seconds since the epoch; 0 for null. */
int64_t time_of(const json_t *value);
bool job_has_ended(const json_t *job);
/* Such as "failed: out of time (qmaster enforced h_rt)" or "is stuck: DependencyNeverSatisfied". */
void add_fate(Buffer *text, const json_t *job);
/* A line for each thing that is known of the job, its efficiency among them. */
void add_job_sheet(Buffer *text, const json_t *job);

#endif
