/* From what LSF says of a job to the neutral job model. */
#ifndef QSHIELD_DIALECTS_LSF_DESCRIBE_H
#define QSHIELD_DIALECTS_LSF_DESCRIBE_H

#include "proxy/dialects/dialect.h"
#include "proxy/dialects/lsf/long_record.h"

/* What can be concluded from one command's output. */
typedef struct {
    const Invocation *invocation;
    /* A job that a person killed says so. volclava's bjobs does not. */
    bool tells_kills;
    bool enforces_memory_limit;
    /* OpenLava drops a blank at which it wraps a line, and volclava's -l garbles what follows a `%`. */
    bool has_exact_paths;
    JobSink *sink;
} LsfSource;

void lsf_report_job(const LsfSource *source, JobKey key, JobState state, const LsfLongRecord *facts);

#endif
