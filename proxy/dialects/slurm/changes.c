/* Which jobs sbatch made, and which scancel and scontrol touched. */
#include "proxy/dialects/options.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"

#include <string.h>

enum { SCANCEL_OTHER = 256 };

static const LongOption SCANCEL_OPTIONS[] = {
    {"account", VALUE_REQUIRED, 'A'},
    {"admin-comment", VALUE_REQUIRED, SCANCEL_OTHER},
    {"batch", VALUE_NONE, 'b'},
    {"cluster", VALUE_REQUIRED, 'M'},
    {"clusters", VALUE_REQUIRED, 'M'},
    {"cron", VALUE_NONE, 'c'},
    {"ctld", VALUE_NONE, SCANCEL_OTHER},
    {"full", VALUE_NONE, 'f'},
    {"hurry", VALUE_NONE, 'H'},
    {"interactive", VALUE_NONE, 'i'},
    {"jobname", VALUE_REQUIRED, 'n'},
    {"me", VALUE_NONE, SCANCEL_OTHER},
    {"name", VALUE_REQUIRED, 'n'},
    {"nodelist", VALUE_REQUIRED, 'w'},
    {"partition", VALUE_REQUIRED, 'p'},
    {"qos", VALUE_REQUIRED, 'q'},
    {"quiet", VALUE_NONE, 'Q'},
    {"reservation", VALUE_REQUIRED, 'R'},
    {"sibling", VALUE_REQUIRED, SCANCEL_OTHER},
    {"signal", VALUE_REQUIRED, 's'},
    {"state", VALUE_REQUIRED, 't'},
    {"user", VALUE_REQUIRED, 'u'},
    {"verbose", VALUE_NONE, 'v'},
    {"wckey", VALUE_REQUIRED, SCANCEL_OTHER},
    {0},
};

/*
 * With -M, sbatch adds " on cluster NAME" or ";NAME". Such a number is left out, as here it may be that of
 * another user's job, which would then be taken for one of ours that is gone.
 */
void slurm_submitted_jobs(const char *command, Bytes output, JobKeys *jobs)
{
    for (Bytes line; strcmp(command, "sbatch") == 0 && bytes_take_line(&output, &line);) {
        SlurmId id;
        bytes_take_prefix(&line, "Submitted batch job ");
        if (slurm_take_id(&line, &id) && id.form == ID_PLAIN &&
            (bytes_is(line, "\n") || bytes_is(line, "\r\n")))
            keys_add(jobs, job_plain(id.number));
    }
}

/* Its options only narrow a list of ids. */
static bool scancel_changed_jobs(const Invocation *invocation, Call *named)
{
    Options options = options_of(invocation, "A:bcfHiM:n:p:Qq:R:s:t:u:vw:", SCANCEL_OPTIONS);
    for (int code; (code = options_next(&options)) != OPTION_END;)
        if (code == OPTION_INVALID ||
            (code == OPTION_OPERAND && slurm_add_operands(named, options.value) == IDS_UNREADABLE))
            return false;
    return true;
}

/* Names whole arrays, as a change to one task also changes the row into which others are folded. */
bool slurm_changed_jobs(const Invocation *invocation, JobKeys *jobs)
{
    Call named = {0};
    bool clear = strcmp(invocation->command, "scontrol") == 0 ? scontrol_changed_jobs(invocation, &named)
                                                              : scancel_changed_jobs(invocation, &named);
    for (size_t i = 0; i < named.operand_count; i++) {
        keys_add(jobs, named.operands[i].key);
        JobKey typed = slurm_parse_id(named.operands[i].typed);
        if (typed != JOB_NONE && job_family(typed) != named.operands[i].key)
            keys_add(jobs, typed);
    }
    clear &= named.operand_count > 0;
    call_release(&named);
    return clear;
}
