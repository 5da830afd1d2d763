/* What the routes about jobs share: whose view of the jobs a request gets, and how fresh that is. */
#ifndef QSHIELD_HTTP_ASKING_H
#define QSHIELD_HTTP_ASKING_H

#include "proxy/cache/job_sources.h"
#include "proxy/http/core/exchange.h"

/* The qshield command's own for a private route, which then adds its `operands`; else REST's. Release it. */
JobSources *job_sources_of(const Exchange *exchange, Words *operands);
/* Takes over `job_sources`, and gives those of the cluster that the id names, if it names one. */
JobSources *job_sources_for_id(JobSources *job_sources, Bytes id);

/* Unless the outcome is JOBS_READY, the exchange waits or has been refused. */
JobLookup look_up_jobs(Exchange *exchange, JobSources *job_sources, JobDemand *demand, JobReader *read,
                       void *context);

/* Adds the members `age`, `stale`, `problem` and `partial_history` of a JSON object. */
void add_freshness(Buffer *json, const JobLookup *look);
/* Adds them to an object that is still open, closes it, and replies with a tag that ignores the age. */
void reply_with_freshness(Exchange *exchange, Buffer *json, const JobLookup *look);

#endif
