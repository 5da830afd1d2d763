/* What Slurm's commands say when they fail. "No such job" and an outage differ only in their wording. */
#ifndef QSHIELD_DIALECTS_SLURM_VERDICT_H
#define QSHIELD_DIALECTS_SLURM_VERDICT_H

#include "proxy/dialects/dialect.h"

/* From squeue and scontrol, with status 1. */
#define SLURM_UNKNOWN_JOB "slurm_load_jobs error: Invalid job id specified\n"
/* From sacct, with status 1, at a site without slurmdbd. */
#define SLURM_NO_ACCOUNTING "Slurm accounting storage is disabled\n"

bool slurm_tells_of_outage(Bytes errors);
/* Whether the command failed with `message` as its last words. */
bool slurm_failed_with(Ending ending, const char *message);
/* That is how `squeue --only-job-state` fails in an outage. */
bool slurm_failed_silently(Ending ending);
/* Finishes the reader. Data that was not `understood` is doubtful. */
Verdict slurm_finish(Reader *reader, bool understood);
bool slurm_json_reports_failure(Bytes line);
/* For output of any layout. JSON and YAML report an outage in their text, with status 0. */
Verdict slurm_judge_unread(Reader *reader);

#endif
