/* What the output of a call shows of the jobs that it names. */
#ifndef QSHIELD_DIALECTS_SLURM_SIGHTINGS_H
#define QSHIELD_DIALECTS_SLURM_SIGHTINGS_H

#include "proxy/dialects/slurm/ids.h"

/* {0} is valid. */
typedef struct {
    JobKeys live;
    JobKeys ended;
    bool may_hide_ids; /* a record may be there for a raw id, or for a task that is folded into it */
} Sightings;

/* `raw` is 0 where the output does not show it. */
void sightings_add(Sightings *seen, SlurmId id, uint64_t raw, bool ended);
/* Reports each operand, as `unseen` if the output surely lacks it, and releases `seen`. */
void sightings_report(Sightings *seen, const Call *call, Presence unseen, Judging *judging);

#endif
