/* Job ids as users type them, and as submit commands print them. */
#ifndef QSHIELD_HTTP_JOB_IDS_H
#define QSHIELD_HTTP_JOB_IDS_H

#include "proxy/cache/model/sources.h"

/* Sends Slurm's commands to the cluster that an id names. */
#define CLUSTER_VARIABLE "SLURM_CLUSTERS"

/* The `lab` of `12;lab`, which `sbatch --parsable -M lab` prints; else empty. */
Bytes cluster_in_id(Bytes id);
/* JOB_NONE if it is not an id. */
JobKey key_of_id(const Dialect *dialect, Bytes id);
/* Whether any of the schedulers could have a job of this id. */
bool is_job_id(const Sources *sources, Bytes id);

#endif
