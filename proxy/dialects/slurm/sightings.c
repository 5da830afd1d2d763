#include "proxy/dialects/slurm/sightings.h"

void sightings_add(Sightings *seen, SlurmId id, uint64_t raw, bool ended)
{
    JobKeys *keys = ended ? &seen->ended : &seen->live;
    keys_add(keys, job_plain(id.number));
    keys_add(keys, slurm_id_key(id));
    if (raw)
        keys_add(keys, job_plain(raw));
    seen->may_hide_ids |= raw ? id.form == ID_FOLDED : id.form != ID_PLAIN;
}

static Presence presence_of(const Sightings *seen, JobKey job, Presence unseen)
{
    if (keys_has(&seen->live, job))
        return SHOWN_LIVE;
    if (keys_has(&seen->ended, job))
        return SHOWN_ENDED;
    return seen->may_hide_ids ? SHOWN_UNSURE : unseen;
}

void sightings_report(Sightings *seen, const Call *call, Presence unseen, Judging *judging)
{
    keys_sort(&seen->live);
    keys_sort(&seen->ended);
    for (size_t i = 0; i < call->operand_count; i++)
        judging->shows(judging, call->operands[i].job, presence_of(seen, call->operands[i].job, unseen));
    keys_release(&seen->live);
    keys_release(&seen->ended);
}
