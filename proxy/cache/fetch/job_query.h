/* What the queries that add to the job list share: outcomes, details and history. */
#ifndef QSHIELD_CACHE_JOB_QUERY_H
#define QSHIELD_CACHE_JOB_QUERY_H

#include "proxy/cache/fetch/cluster.h"
#include "store/jobs_diff.h"

typedef Verdict JobsReader(const Invocation *invocation, Reader *reader, JobSink *sink);
typedef void JobsPublisher(Store *store, const JobsUpdate *update, JobDiff *diff, const JobKeys *asked);

typedef struct {
    ClusterTask base;
    const Dialect *dialect;
    Invocation invocation;
    SourceId source;

    JobSink sink;
    JobsReader *read;
    JobDiff *diff;
} JobQuery;

/* A TaskKind. */
#define JOB_QUERY_KIND(work_function)                                                                        \
    {                                                                                                        \
        .size = sizeof(JobQuery), .uses_store = true, .is_shared = true, .prepare = job_query_prepare,       \
        .work = (work_function), .finish = job_query_finish                                                  \
    }

void job_query_prepare(Task *task);
void job_query_finish(Task *task);

/* Where a command of this kind runs. `build` may be NULL. */
Lane job_query_lane(const Request *request, BulkBuilder *build);

/* The rest is for the work. */
JobsUpdate job_query_update(const JobQuery *query);
/*
 * Runs the command, and publishes the user's jobs that it shows. VERDICT_DOUBTFUL publishes that it showed
 * none, as asking again would not help. VERDICT_FAILED publishes nothing.
 */
Verdict job_query_run(JobQuery *query, const Command *command, JobsReader *read, JobsPublisher *publish);
/* The same for sorted keys, in as many commands as they need, or in none if `build` is NULL. Gives the worst
 * verdict. */
Verdict job_query_run_for(JobQuery *query, BulkBuilder *build, const JobKeys *keys, JobsReader *read,
                          JobsPublisher *publish);

#endif
