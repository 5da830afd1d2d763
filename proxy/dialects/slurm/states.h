#ifndef QSHIELD_DIALECTS_SLURM_STATES_H
#define QSHIELD_DIALECTS_SLURM_STATES_H

#include "common/job.h"

typedef struct {
    const char *name;
    const char *code;
    JobState neutral;
    bool is_flag;       /* shown in place of a base state, which it hides */
    JobOutcome outcome; /* OUTCOME_EXIT where the exit code decides */
    const char *reason; /* what squeue gives for this end, if always the same */
} SlurmState;

/* A set of states, one bit for each. */
typedef uint32_t StateSet;

/* By name or code as Slurm prints them, also when a narrow column has cut the name. NULL if unknown. */
const SlurmState *slurm_state_shown(Bytes text);
/* By name or code in any letter case. NULL if unknown. */
const SlurmState *slurm_state_typed(Bytes text);
/* False for NULL. */
bool slurm_state_is_final(const SlurmState *state);
/* Accounting shows these ends for a while before it shows that the job was requeued. */
bool slurm_state_may_run_again(const SlurmState *state);
StateSet slurm_state_bit(const SlurmState *state);
StateSet slurm_flag_states(void);

#endif
