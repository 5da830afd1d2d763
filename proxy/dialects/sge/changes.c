/* Which jobs a submit made, and which a change command names. */
#include "proxy/dialects/sge/sge.h"

#include <string.h>

/* qlogin, qsh and `qrsh -verbose` print the same first line as qsub. */
static bool read_submit_line(Bytes line, bool has_terse, uint64_t *number)
{
    if (bytes_take_prefix(&line, "Your job ") || bytes_take_prefix(&line, "Your job-array "))
        return take_job_number(&line, number) && line.size && *number;
    /* -terse. From the interactive commands, a bare number is the job's own output. */
    return has_terse && bytes_ends(line, "\n") && sge_job_spec(bytes_trim(line), number);
}

void sge_submitted_jobs(const char *command, Bytes output, JobKeys *jobs)
{
    bool has_terse = strcmp(command, "qsub") == 0 || strcmp(command, "qresub") == 0;
    uint64_t number = 0;
    for (Bytes line; bytes_take_line(&output, &line);)
        if (read_submit_line(line, has_terse, &number))
            keys_add(jobs, job_plain(number));
}

/* Options that select no jobs by themselves, which -u does. Any other makes the command unclear. */
static const char *const QMOD_OPTIONS[] = {"-f", "-c", "-cj", "-r", "-rj", "-s", "-sj", "-us", "-usj", NULL};
static const char *const PLAIN_OPTIONS[] = {"-f", "-cwd", "-hard", "-soft", "-notify", "-V", NULL};
static const char *const VALUED_OPTIONS[] = {
    "-a", "-A", "-ac", "-ar", "-c",  "-ckpt", "-dc", "-dl", "-e",  "-h",  "-hold_jid", "-hold_jid_ad",
    "-i", "-j", "-js", "-l",  "-m",  "-M",    "-N",  "-o",  "-ot", "-p",  "-masterq",  "-P",
    "-q", "-r", "-R",  "-S",  "-sc", "-t",    "-tc", "-v",  "-w",  "-wd", NULL,
};

/* How many words an option takes up, itself included; 0 if we do not know it. */
static size_t option_width(const char *command, const char *option)
{
    if (strcmp(command, "qmod") == 0)
        return list_has(QMOD_OPTIONS, option);
    if (strcmp(option, "-pe") == 0)
        return 3;
    return list_has(VALUED_OPTIONS, option) ? 2 : list_has(PLAIN_OPTIONS, option);
}

/* False for a name, a pattern, a queue or `all`. */
static bool add_named_jobs(Bytes list, JobKeys *jobs)
{
    uint64_t number = 0;
    for (Bytes spec; bytes_take_field(&list, ',', &spec);) {
        if (!sge_job_spec(spec, &number))
            return false;
        keys_add(jobs, job_plain(number));
    }
    return true;
}

bool sge_changed_jobs(const Invocation *invocation, JobKeys *jobs)
{
    static const char *const NAMING_JOBS[] = {"qalter", "qdel", "qhold", "qmod", "qrls", NULL};
    /* qrdel's numbers are those of reservations, whose jobs end with them. */
    if (!list_has(NAMING_JOBS, invocation->command))
        return false;
    size_t before = jobs->count;
    for (size_t i = 0; i < invocation->arg_count;) {
        const char *word = invocation->args[i];
        size_t width =
            word[0] == '-' ? option_width(invocation->command, word) : add_named_jobs(bytes_of(word), jobs);
        if (!width)
            return false;
        i += width;
    }
    return jobs->count > before;
}
