#include "proxy/dialects/slurm/slurm.h"

#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/json_slice.h"
#include "proxy/dialects/slurm/verdict.h"
#include "proxy/dialects/slurm/version.h"

#include <string.h>

/* Not SLURM_*: a job gets dozens of those, which change no output. */
static const char *const OUTPUT_VARIABLES[] = {
    "SQUEUE_*",   "SACCT_*",           "SCONTROL_*",        "SINFO_*",
    "SPRIO_*",    "SSHARE_*",          "SSTAT_*",           "SREPORT_*",
    "SACCTMGR_*", "SLURM_CONF",        "SLURM_CONF_SERVER", "SLURM_CLUSTERS",
    "SLURM_JWT",  "SLURM_TIME_FORMAT", "SLURM_BITSTR_LEN",  "SLURM_JSON",
    "SLURM_YAML", "SLURM_DEBUG_FLAGS", "POSIXLY_CORRECT",   "TZ",
    NULL,
};

static bool is_command(const Invocation *invocation, const char *name)
{
    return strcmp(invocation->command, name) == 0;
}

static void classify(const Invocation *invocation, Call *call)
{
    if (is_command(invocation, "squeue"))
        squeue_classify(invocation, call);
    else if (is_command(invocation, "sacct"))
        sacct_classify(invocation, call);
    else if (is_command(invocation, "scontrol"))
        scontrol_classify(invocation, call);
    else if (is_command(invocation, "sinfo"))
        sinfo_classify(invocation, call);
}

static Verdict judge(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging)
{
    if (is_command(invocation, "squeue"))
        return squeue_judge(invocation, call, reader, judging);
    if (is_command(invocation, "sacct"))
        return sacct_judge(call, reader, judging);
    if (is_command(invocation, "scontrol"))
        return scontrol_judge(call, reader, judging);
    return slurm_judge_unread(reader);
}

static size_t bulk_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)variant;
    if (call->options & SLURM_IN_JSON)
        return slurm_json_bulk(invocation, call, keys, key_count, command);
    if (is_command(invocation, "squeue"))
        return squeue_bulk(invocation, call, keys, key_count, command);
    if (is_command(invocation, "sacct"))
        return sacct_bulk(call, keys, key_count, command);
    return scontrol_bulk(call, keys, key_count, command);
}

static Verdict cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                   Cutting *cutting)
{
    (void)variant;
    if (call->options & SLURM_IN_JSON)
        return slurm_json_cut(invocation, call, reader, cutting);
    if (is_command(invocation, "squeue"))
        return squeue_cut(invocation, call, reader, cutting);
    if (is_command(invocation, "sacct"))
        return sacct_cut(call, reader, cutting);
    return scontrol_cut(invocation, call, reader, cutting);
}

static Assembly assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    if (is_command(invocation, "squeue"))
        return squeue_assemble(invocation, call, selection, answer);
    if (is_command(invocation, "sacct"))
        return sacct_assemble(invocation, call, selection, answer);
    return scontrol_assemble(invocation, call, selection, answer);
}

const Dialect SLURM_DIALECT = {
    .name = "slurm",
    .title = "Slurm",
    .probe_program = "squeue",
    .probe_argument = "--version",
    .recognise = slurm_recognise,
    .output_variables = OUTPUT_VARIABLES,
    .ids_have_aliases = true,
    .classify = classify,
    .judge = judge,
    .bulk_command = bulk_command,
    .cut = cut,
    .assemble = assemble,
    .line_ticks = slurm_json_line_ticks,
    .submitted_jobs = slurm_submitted_jobs,
    .changed_jobs = slurm_changed_jobs,
    .job_list_command = slurm_job_list_command,
    .read_job_list = slurm_read_job_list,
    .outcome_command = slurm_outcome_command,
    .read_outcomes = slurm_read_outcomes,
    .history_command = slurm_history_command,
    .details_command = slurm_details_command,
    .read_details = slurm_read_details,
    .watch_command = slurm_watch_command,
    .read_watch = slurm_read_watch,
    .plainer_watch_loads_all = true,
    .tariff = slurm_tariff,
    .count_command = slurm_count_command,
    .read_counts = slurm_read_counts,
    .parse_id = slurm_parse_id,
};
