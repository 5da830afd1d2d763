/* Where a batch job writes, from the patterns that sbatch was given. */
#ifndef QSHIELD_DIALECTS_SLURM_LOG_PATHS_H
#define QSHIELD_DIALECTS_SLURM_LOG_PATHS_H

#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/job_rows.h"

typedef struct {
    const Invocation *invocation;
    const JobRow *row;
    SlurmId id;
    uint64_t raw; /* 0 for a task that has no number of its own yet */
    Bytes hosts;  /* written out */
} LogOwner;

/* Sets `path` for FIELD_STDOUT or FIELD_STDERR. It is empty while any part of it is not known. */
void slurm_log_path(const LogOwner *owner, JobField stream, Buffer *path);

#endif
