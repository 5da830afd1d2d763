/* Calls from inside a job, and from the scheduler's own hooks. */
#ifndef QSHIELD_SHIMS_IN_JOB_H
#define QSHIELD_SHIMS_IN_JOB_H

#include "shims/shim.h"

/* A prolog, an epilog or the like, which acts on what it reads. */
bool runs_in_hook(const char *command);
/* Whether it only launches a part of the job that it runs in, as srun does for MPI. */
bool launches_step(const Shim *shim);

typedef enum {
    JOB_CALL_USUAL,        /* outside a job, or one of a job's many */
    JOB_CALL_ONE_OFF,      /* among a job's first few: not worth a proxy */
    JOB_CALL_ABOUT_ITSELF, /* the first that names the job: it runs at once */
} JobCall;

/* Counts a status call. Before a job may first use a proxy, this expires all that predates the job's start.
 */
JobCall count_job_call(const Shim *shim);

#endif
