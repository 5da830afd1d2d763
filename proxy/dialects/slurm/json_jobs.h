/*
 * Reads the "jobs" of --json from squeue, sacct and scontrol. Slurm indents it by level and escapes newlines,
 * so lines tell the structure whatever users wrote, and the bytes of each job stay as they are.
 */
#ifndef QSHIELD_DIALECTS_SLURM_JSON_JOBS_H
#define QSHIELD_DIALECTS_SLURM_JSON_JOBS_H

#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/states.h"

typedef enum { JSON_BEFORE_JOBS, JSON_IN_JOBS, JSON_AFTER_JOBS, JSON_NOT_UNDERSTOOD } JsonPart;

/* Only `reader` needs a value. */
typedef struct {
    Reader *reader;
    JsonPart part;
    bool reports_failure;
    Buffer before; /* up to the first job */
    Buffer after;  /* from the bracket after the last */

    /* The last job. */
    Buffer text; /* without the comma and newline after it */
    uint64_t raw;
    SlurmId id;
    const SlurmState *state; /* as a table would show it; NULL if that is not sure */
    bool ended;
    bool has_unreported_step;
    Bytes user;
} JsonJobs;

/* False once all of the output is read. */
bool json_jobs_next(JsonJobs *jobs);
/* Whether the output, which must be read, was whole and in the known layout. */
bool json_jobs_are_complete(const JsonJobs *jobs);
void json_jobs_release(JsonJobs *jobs);

#endif
