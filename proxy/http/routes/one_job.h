/* Finds the job that a request names, with the details that the job list leaves out. */
#ifndef QSHIELD_HTTP_ONE_JOB_H
#define QSHIELD_HTTP_ONE_JOB_H

#include "proxy/cache/job_sources.h"
#include "proxy/http/routes/route_task.h"

/* What the store has under an id. {0} is valid. */
typedef struct {
    enum { FOUND_NOTHING, FOUND_JOB, FOUND_ARRAY } kind;
    Buffer json; /* the job's object, still open; for an array, the id of its first task */
    JobState state;
    Buffer stdout_path;
    Buffer stderr_path;
    DetailsNeed need;
} FoundJob;

/* In the caller's transaction. `with_old` also finds a job that ended more than keep_ended ago. */
void find_job(FoundJob *found, Store *store, const Sources *sources, Bytes id, bool with_old);

/* {0} is valid. */
typedef struct {
    FoundJob found;
    JobLookup look;
    JobDemand demand;

    JobSources *job_sources;
    Buffer id;
    bool searches_history;
    RouteTask *asking;
} OneJob;

/*
 * For a route's handler. True once `found` has the job; until then the exchange waits, or has been refused.
 * The id is the operand of the path or of the qshield command, which also has accounting asked about an
 * unknown one.
 */
bool one_job_find(OneJob *one, Exchange *exchange);
void one_job_release(OneJob *one);

#endif
