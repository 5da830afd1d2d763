/* A job's log file. It may be on a hung network file system, so nothing here is for the event loop. */
#ifndef QSHIELD_HTTP_JOB_LOG_H
#define QSHIELD_HTTP_JOB_LOG_H

#include "common/buffer.h"

typedef struct {
    int fd;
    int64_t size; /* when it was opened */
} JobLog;

typedef enum { LOG_OPENED, LOG_MISSING, LOG_REFUSED } LogOpening;

/* Only a regular file, and no link to one. If it fails, it sets `problem`, which names the path. */
LogOpening job_log_open(JobLog *log, Bytes path, Buffer *problem);
void job_log_close(JobLog *log);

/* Where the last `lines` lines begin, but no more than `most` bytes before the end. */
int64_t job_log_tail(const JobLog *log, uint64_t lines, int64_t most);
/* Sets `text` to at most `most` bytes. On failure errno says why. */
bool job_log_read(const JobLog *log, int64_t offset, size_t most, Buffer *text);

/* Less the start of a UTF-8 character whose end has yet to be read. */
Bytes whole_characters(Bytes text);
/* A clause for a message about a job without a path. */
const char *why_no_log(bool has_ended);

#endif
