#include "proxy/dialects/slurm/verdict.h"

#include "proxy/dialects/common.h"

static const char *const OUTAGES[] = {
    "Unable to contact slurm controller",
    "Socket timed out",
    "Zero Bytes were transmitted or received",
    "Connection refused",
    "Connection reset by peer",
    "Connection timed out",
    "No route to host",
    "Transport endpoint is not connected",
    "Communication connection failure",
    "Message receive failure",
    "Message send failure",
    "Unexpected message received",
    "Unexpected missing socket error",
    "Resource temporarily unavailable",
    "Rate limit exceeded, please retry",
    "in standby mode",
    "not available at the moment",
    "Protocol authentication error",
    "Munge encode failed",
    "Problem talking to the database",
    "Unable to connect to database",
    "Sending PersistInit msg",
    "DBD_GET_JOBS_COND failure",
    "slurmdbd: Getting response",
    "Could not establish a configuration source",
    NULL,
};

bool slurm_tells_of_outage(Bytes errors)
{
    return has_any(errors, OUTAGES);
}

/* Status 0 is data even with a warning, such as one about slurm.conf, unless that tells of an outage. */
static Verdict verdict_of(Ending ending)
{
    if (ending.status < 0 || slurm_tells_of_outage(ending.errors))
        return VERDICT_FAILED;
    return ending.status == 0 ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

bool slurm_failed_with(Ending ending, const char *message)
{
    return ending.status == 1 && bytes_ends(ending.errors, message) && !slurm_tells_of_outage(ending.errors);
}

bool slurm_failed_silently(Ending ending)
{
    return ending.status > 0 && !ending.errors.size;
}

Verdict slurm_finish(Reader *reader, bool understood)
{
    Verdict verdict = verdict_of(reader_finish(reader));
    return verdict == VERDICT_DATA && !understood ? VERDICT_DOUBTFUL : verdict;
}

/* What follows the key of an error's number. A job's own text has its quotes escaped, or is indented more. */
static Bytes error_number_in(Bytes line, bool is_yaml)
{
    static const char *const YAML_KEYS[] = {
        "  !!str error_number:", "  error_number:", "- error_number:", NULL};
    if (!is_yaml) {
        Bytes rest = bytes_after(line, bytes_find(line, "\"error_number\":"));
        bytes_take_prefix(&rest, "\"error_number\":");
        return rest;
    }
    for (const char *const *key = YAML_KEYS; *key; key++)
        if (bytes_take_prefix(&line, *key))
            return line;
    return (Bytes){0};
}

static bool reports_failure(Bytes line, bool is_yaml)
{
    static const char NOTHING_FOUND[] = "9003";
    Bytes number = bytes_trim(error_number_in(line, is_yaml));
    bytes_take_prefix(&number, "!!int ");
    return number.size && !bytes_starts(number, NOTHING_FOUND);
}

bool slurm_json_reports_failure(Bytes line)
{
    return reports_failure(line, false);
}

Verdict slurm_judge_unread(Reader *reader)
{
    Bytes line = {0};
    bool more = reader_line(reader, &line);
    bool is_yaml = bytes_starts(line, "%YAML") || bytes_starts(line, "---");
    bool structured = is_yaml || bytes_starts(line, "{");
    bool failed = false;
    for (; structured && more && !failed; more = reader_line(reader, &line))
        failed = reports_failure(line, is_yaml);
    Verdict verdict = verdict_of(reader_finish(reader));
    return failed ? VERDICT_FAILED : verdict;
}
