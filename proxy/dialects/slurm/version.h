/* Slurm's releases, which are named by year and month. */
#ifndef QSHIELD_DIALECTS_SLURM_VERSION_H
#define QSHIELD_DIALECTS_SLURM_VERSION_H

#include "common/buffer.h"
#include "proxy/dialects/call.h"

/* The first release that has each, as YYMMPP. */
typedef enum {
    SLURM_TELLS_RELEASE = 1,           /* a wrapper may hide it, and then no feature is assumed */
    SLURM_PADS_SHOWN_PATHS = 230200,   /* scontrol expands a width, as in %3a */
    SLURM_FILTERS_JSON = 231100,       /* --json obeys -j, and has a list for each state */
    SLURM_HAS_STATE_QUERY = 231106,    /* squeue --only-job-state; in 23.11.5 it may print no header */
    SLURM_ACCOUNTS_FOR_LOGS = 240500,  /* sacct has StdOut and StdErr */
    SLURM_HAS_TASK_DIGIT = 241100,     /* %b in a log's name */
    SLURM_HAS_RESTART_COUNT = 251100,  /* %r in a log's name */
    SLURM_DENIES_ON_STDERR = 260500,   /* "Job 12_9 not found" */
    SLURM_HAS_KNOWN_WARNINGS = 260500, /* in JSON without jobs; those of earlier releases were not seen */
} SlurmFeature;

bool slurm_recognise(Bytes out, Bytes err, int status, Buffer *version);
bool slurm_has(const Invocation *invocation, SlurmFeature feature);

#endif
