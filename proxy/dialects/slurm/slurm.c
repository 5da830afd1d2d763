#include "proxy/dialects/slurm/slurm.h"

#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/verdict.h"

#include <string.h>

/* Not SLURM_*: a job gets dozens of those, which change no output. */
static const char *const OUTPUT_VARIABLES[] = {
    "SQUEUE_*",
    "SACCT_*",
    "SCONTROL_*",
    "SINFO_*",
    "SLURM_CONF",
    "SLURM_CONF_SERVER",
    "SLURM_CLUSTERS",
    "SLURM_JWT",
    "SLURM_TIME_FORMAT",
    "SLURM_BITSTR_LEN",
    "SLURM_JSON",
    "SLURM_YAML",
    "SLURM_DEBUG_FLAGS",
    "POSIXLY_CORRECT",
    "TZ",
    NULL,
};

static bool is_command(const Invocation *invocation, const char *name)
{
    return strcmp(invocation->command, name) == 0;
}

/* "slurm 23.11.4", or with a distribution's name for the package, "slurm-wlm 22.05.8". */
static bool recognise(Bytes out, Bytes err, int status, Buffer *version)
{
    (void)err;
    for (Bytes line; status == 0 && bytes_take_line(&out, &line);) {
        Bytes name;
        Bytes number;
        if (!bytes_take_word(&line, &name) || !bytes_starts(name, "slurm") ||
            !bytes_take_word(&line, &number))
            continue;
        Bytes rest = number;
        uint64_t major;
        if (bytes_take_number(&rest, &major) && bytes_starts(rest, ".")) {
            buffer_resize(version, 0);
            buffer_printf(version, "Slurm %.*s", BYTES_ARG(number));
            return true;
        }
    }
    return false;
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
    if (is_command(invocation, "sacct"))
        return sacct_bulk(call, keys, key_count, command);
    if (is_command(invocation, "squeue"))
        squeue_bulk(invocation, call, command);
    else
        scontrol_bulk(call, command);
    return key_count;
}

static Verdict cut(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                   Cutting *cutting)
{
    (void)variant;
    if (is_command(invocation, "squeue"))
        return squeue_cut(call, reader, cutting);
    if (is_command(invocation, "sacct"))
        return sacct_cut(call, reader, cutting);
    return scontrol_cut(invocation, call, reader, cutting);
}

static Assembly assemble(const Invocation *invocation, const Call *call, Selection *selection, Answer *answer)
{
    if (is_command(invocation, "squeue"))
        return squeue_assemble(invocation, call, selection, answer);
    if (is_command(invocation, "sacct"))
        return sacct_assemble(call, selection, answer);
    return scontrol_assemble(call, selection, answer);
}

const Dialect SLURM_DIALECT = {
    .name = "slurm",
    .title = "Slurm",
    .probe_program = "squeue",
    .probe_argument = "--version",
    .recognise = recognise,
    .output_variables = OUTPUT_VARIABLES,
    .ids_have_aliases = true,
    .classify = classify,
    .judge = judge,
    .bulk_command = bulk_command,
    .cut = cut,
    .assemble = assemble,
    .submitted_jobs = slurm_submitted_jobs,
    .changed_jobs = slurm_changed_jobs,
    .job_list_command = slurm_roster_command,
    .read_job_list = slurm_read_roster,
    .outcome_command = slurm_outcome_command,
    .read_outcomes = slurm_read_outcomes,
    .parse_id = slurm_parse_id,
};
