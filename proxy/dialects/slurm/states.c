#include "proxy/dialects/slurm/states.h"

#include "common/memory.h"

#include <string.h>
#include <strings.h>

static const SlurmState STATES[] = {
    {"PENDING", "PD", JOB_QUEUED, false},     {"RUNNING", "R", JOB_RUNNING, false},
    {"SUSPENDED", "S", JOB_SUSPENDED, false}, {"COMPLETED", "CD", JOB_DONE, false},
    {"CANCELLED", "CA", JOB_FAILED, false},   {"FAILED", "F", JOB_FAILED, false},
    {"TIMEOUT", "TO", JOB_FAILED, false},     {"NODE_FAIL", "NF", JOB_FAILED, false},
    {"PREEMPTED", "PR", JOB_FAILED, false},   {"BOOT_FAIL", "BF", JOB_FAILED, false},
    {"DEADLINE", "DL", JOB_FAILED, false},    {"OUT_OF_MEMORY", "OOM", JOB_FAILED, false},
    {"COMPLETING", "CG", JOB_RUNNING, true},  {"STAGE_OUT", "SO", JOB_RUNNING, true},
    {"CONFIGURING", "CF", JOB_RUNNING, true}, {"RESIZING", "RS", JOB_RUNNING, true},
    {"SIGNALING", "SI", JOB_RUNNING, true},   {"STOPPED", "ST", JOB_SUSPENDED, true},
    {"REQUEUED", "RQ", JOB_QUEUED, true},     {"REQUEUE_FED", "RF", JOB_QUEUED, true},
    {"REQUEUE_HOLD", "RH", JOB_HELD, true},   {"SPECIAL_EXIT", "SE", JOB_HELD, true},
    {"RESV_DEL_HOLD", "RD", JOB_HELD, true},  {"REVOKED", "RV", JOB_ENDED, true},
};

const SlurmState *slurm_state_shown(Bytes text)
{
    /* `squeue -l` has the narrowest column. Eight letters still tell every live state from every end. */
    enum { SHORTEST_CUT = 8 };
    for (size_t i = 0; i < COUNT_OF(STATES); i++) {
        Bytes name = bytes_head(bytes_of(STATES[i].name), text.size < SHORTEST_CUT ? SIZE_MAX : text.size);
        if (bytes_equal(text, name) || bytes_is(text, STATES[i].code))
            return &STATES[i];
    }
    return NULL;
}

static bool is_in_any_case(Bytes text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

const SlurmState *slurm_state_typed(Bytes text)
{
    for (size_t i = 0; i < COUNT_OF(STATES); i++)
        if (is_in_any_case(text, STATES[i].name) || is_in_any_case(text, STATES[i].code))
            return &STATES[i];
    return NULL;
}

bool slurm_state_is_final(const SlurmState *state)
{
    return state && job_state_is_final(state->neutral);
}

StateSet slurm_state_bit(const SlurmState *state)
{
    return (StateSet)1 << (state - STATES);
}

StateSet slurm_flag_states(void)
{
    StateSet flags = 0;
    for (size_t i = 0; i < COUNT_OF(STATES); i++)
        flags |= STATES[i].is_flag ? slurm_state_bit(&STATES[i]) : 0;
    return flags;
}
