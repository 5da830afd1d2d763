/* Jobs as JSON text. They are written directly: building jansson's tree for each would halve the request
 * rate. */
#ifndef QSHIELD_HTTP_JOB_JSON_H
#define QSHIELD_HTTP_JOB_JSON_H

#include "common/buffer.h"
#include "common/job.h"

#include <jansson.h>

/* A byte that is not part of valid UTF-8 becomes U+FFFD. Control characters and `<` are escaped. */
void add_json_string(Buffer *json, Bytes text);
/* The same text as a value. */
json_t *json_text(Bytes text);
/* RFC 3339 in UTC, or null for 0. */
void add_json_time(Buffer *json, int64_t time);
/* The members of a job's object, without the braces. */
void add_job_members(Buffer *json, const char *scheduler, const JobInfo *job);

#endif
