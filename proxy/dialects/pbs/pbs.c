#include "proxy/dialects/pbs/pbs.h"

#include "proxy/dialects/pbs_family/costs.h"
#include "proxy/dialects/pbs_family/notice.h"

static bool recognise(Bytes out, Bytes err, int status, Buffer *version)
{
    size_t start = bytes_find(out, "pbs_version = ");
    Bytes number = text_between(out, "pbs_version = ", "\n");
    if (status != 0 || !number.size || (start && out.data[start - 1] != '\n'))
        return false;
    buffer_printf(version, "PBS %.*s", BYTES_ARG(number));
    describe_notice(bytes_head(out, start), err, version);
    return true;
}

/* The scheduler rewrites these as it weighs a waiting job. */
static bool line_ticks(const Call *call, Bytes line)
{
    (void)call;
    line = bytes_trim(line);
    return bytes_starts(line, "estimated.") || bytes_starts(line, "mtime = ") ||
           bytes_starts(line, "\"mtime\":");
}

static bool changed_jobs(const Invocation *invocation, JobKeys *jobs)
{
    static const ChangeGrammar grammars[] = {
        {"qalter", "a:A:c:e:h:j:k:l:m:M:N:o:p:r:R:S:u:W:P:"},
        {"qdel", "W:x"},
        {"qhold", "h:"},
        {"qmove", ""},
        {"qorder", ""},
        {"qrerun", "W:"},
        {"qrls", "h:"},
        {"qsig", "s:"},
        {0},
    };
    return pbs_changed_jobs(invocation, grammars, jobs);
}

const Dialect PBS_DIALECT = {
    .name = "pbs",
    .title = "OpenPBS or PBS Professional",
    .probe_program = "qstat",
    .probe_argument = "--version",
    .recognise = recognise,
    .output_variables = (const char *const[]){"PBS_*", "TZ", "LANG", "LC_*", "POSIXLY_CORRECT", NULL},
    .idle_variables = (const char *const[]){"PBS_O_*", "PBS_JOB*", "PBS_NODE*", "PBS_ARRAY_*", "PBS_QUEUE",
                                            "PBS_TASKNUM", "PBS_MOMPORT", "PBS_ENVIRONMENT", NULL},
    .output_files = pbs_configuration_file,
    .classify = pbs_classify,
    .judge = pbs_judge,
    .bulk_command = pbs_bulk_command,
    .cut = pbs_cut,
    .assemble = pbs_assemble,
    .line_ticks = line_ticks,
    .submitted_jobs = pbs_submitted_jobs,
    .changed_jobs = changed_jobs,
    .job_list_command = pbs_job_list_command,
    .read_job_list = pbs_read_job_list,
    .lists_history = true,
    .outcome_command = pbs_outcome_command,
    .read_outcomes = pbs_read_outcomes,
    .watch_command = pbs_watch_command,
    .read_watch = pbs_read_watch,
    .tariff = pbs_tariff,
    .count_command = pbs_count_command,
    .read_counts = pbs_read_counts,
    .parse_id = pbs_parse_id,
};
