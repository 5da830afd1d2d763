#include "proxy/dialects/slurm/states.h"

#include "common/memory.h"

#include <string.h>
#include <strings.h>

static const SlurmState STATES[] = {
    {"PENDING", "PD", JOB_QUEUED, .is_flag = false},
    {"RUNNING", "R", JOB_RUNNING, .is_flag = false},
    {"SUSPENDED", "S", JOB_SUSPENDED, .is_flag = false},
    {"COMPLETED", "CD", JOB_DONE, .outcome = OUTCOME_SUCCESS},
    {"CANCELLED", "CA", JOB_FAILED, .outcome = OUTCOME_CANCELLED},
    {"FAILED", "F", JOB_FAILED, .outcome = OUTCOME_EXIT},
    {"TIMEOUT", "TO", JOB_FAILED, .outcome = OUTCOME_TIMEOUT, .reason = "TimeLimit"},
    {"NODE_FAIL", "NF", JOB_FAILED, .outcome = OUTCOME_NODE_FAILURE, .reason = "NodeDown"},
    {"PREEMPTED", "PR", JOB_FAILED, .outcome = OUTCOME_CANCELLED},
    {"BOOT_FAIL", "BF", JOB_FAILED, .outcome = OUTCOME_NODE_FAILURE},
    {"DEADLINE", "DL", JOB_FAILED, .outcome = OUTCOME_TIMEOUT, .reason = "DeadLine"},
    {"OUT_OF_MEMORY", "OOM", JOB_FAILED, .outcome = OUTCOME_OUT_OF_MEMORY, .reason = "OutOfMemory"},
    {"COMPLETING", "CG", JOB_RUNNING, .is_flag = true},
    {"STAGE_OUT", "SO", JOB_RUNNING, .is_flag = true},
    {"CONFIGURING", "CF", JOB_RUNNING, .is_flag = true},
    {"RESIZING", "RS", JOB_RUNNING, .is_flag = true},
    {"SIGNALING", "SI", JOB_RUNNING, .is_flag = true},
    {"STOPPED", "ST", JOB_SUSPENDED, .is_flag = true},
    {"REQUEUED", "RQ", JOB_QUEUED, .is_flag = true},
    {"REQUEUE_FED", "RF", JOB_QUEUED, .is_flag = true},
    {"REQUEUE_HOLD", "RH", JOB_HELD, .is_flag = true},
    {"SPECIAL_EXIT", "SE", JOB_HELD, .is_flag = true},
    {"RESV_DEL_HOLD", "RD", JOB_HELD, .is_flag = true},
    {"REVOKED", "RV", JOB_ENDED, .is_flag = true},
    {"EXPEDITING", "EXPEDITING", JOB_QUEUED, .is_flag = true}, /* it has no code */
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

bool slurm_state_may_run_again(const SlurmState *state)
{
    return state && (strcmp(state->name, "NODE_FAIL") == 0 || strcmp(state->name, "PREEMPTED") == 0);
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
