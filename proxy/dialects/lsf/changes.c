/* Which jobs a submit made, and which a change names. */
#include "proxy/dialects/lsf/lsf.h"

#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/options.h"

#include <string.h>

/*
 * A site's esub may print anything first. After the notice comes the job's own output, if it is interactive;
 * only a pack of jobs has more notices, each after "Line#3 ".
 */
void lsf_submitted_jobs(const char *command, Bytes output, JobKeys *jobs)
{
    (void)command;
    for (Bytes line; bytes_take_line(&output, &line);) {
        Bytes rest = bytes_after(line, bytes_find(line, "Job <"));
        JobKey job = bytes_take_prefix(&rest, "Job <") ? lsf_take_id(&rest) : JOB_NONE;
        if (job == JOB_NONE || !bytes_starts(rest, "> is submitted"))
            continue;
        keys_add(jobs, job_family(job));
        if (!bytes_starts(line, "Line#"))
            return;
    }
}

/* IBM LSF has words such as -stat and -sla, which only look like a signal. */
static bool is_signal(const char *value)
{
    return !list_has((const char *const[]){"tat", "la", NULL}, value);
}

/* Any option that is not listed here may select jobs, as may the id 0. */
static bool read_targets(const Invocation *invocation, bool after_queue, JobKeys *jobs)
{
    Options options = options_of(invocation, "rbdaeHs:C:", NULL);
    size_t before = jobs->count;
    for (int option; (option = options_next(&options)) != OPTION_END;) {
        if (option == OPTION_INVALID || (option == 's' && !is_signal(options.value)))
            return false;
        if (option != OPTION_OPERAND)
            continue;
        if (!after_queue && !lsf_expand_id(bytes_of(options.value), jobs))
            return false;
        after_queue = false;
    }
    return jobs->count > before;
}

/* For commands whose options differ by version. Their ids come last; a value among them does no harm. */
static bool read_last_ids(const Invocation *invocation, JobKeys *jobs)
{
    size_t first = invocation->arg_count;
    while (first > 0 && strchr("0123456789", invocation->args[first - 1][0]))
        first--;
    bool last_is_id = false;
    for (size_t i = first; i < invocation->arg_count; i++)
        last_is_id = lsf_expand_id(bytes_of(invocation->args[i]), jobs);
    return last_is_id;
}

bool lsf_changed_jobs(const Invocation *invocation, JobKeys *jobs)
{
    const char *command = invocation->command;
    if (list_has((const char *const[]){"bmod", "bpost", "bresize", NULL}, command))
        return read_last_ids(invocation, jobs);
    /* These move a job past others, which changes the order of their rows too. */
    if (strcmp(command, "btop") == 0 || strcmp(command, "bbot") == 0)
        return false;
    return read_targets(invocation, strcmp(command, "bswitch") == 0, jobs);
}
