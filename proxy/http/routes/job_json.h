/* Jobs as JSON text, written directly: building jansson's tree for each would halve the request rate. */
#ifndef QSHIELD_HTTP_JOB_JSON_H
#define QSHIELD_HTTP_JOB_JSON_H

#include "common/job.h"
#include "proxy/http/core/json_text.h"

/* RFC 3339 in UTC, or null for 0. */
void add_json_time(Buffer *json, int64_t time);
/* The members of a job's object, without the braces. */
void add_job_members(Buffer *json, const char *scheduler, const JobInfo *job);

#endif
