#include "proxy/cli/job_text.h"

#include "common/job.h"
#include "common/memory.h"
#include "proxy/cli/jobs_client.h"

#include <inttypes.h>
#include <time.h>

size_t add_json_text(Buffer *text, const json_t *value)
{
    return add_for_terminal(text, (Bytes){json_string_value(value), json_string_length(value)});
}

int64_t time_of(const json_t *value)
{
    struct tm parts = {0};
    return json_is_string(value) && strptime(json_string_value(value), "%FT%TZ", &parts) ? timegm(&parts) : 0;
}

size_t add_local_time(Buffer *text, const json_t *value, const char *format)
{
    time_t time = time_of(value);
    struct tm parts;
    char local[32];
    size_t size = time && localtime_r(&time, &parts) ? strftime(local, sizeof local, format, &parts) : 0;
    buffer_add(text, (Bytes){local, size});
    return size;
}

static bool has_value(const json_t *job, const char *member, const char *value)
{
    return bytes_is(bytes_of(json_string_value(json_object_get(job, member))), value);
}

static double number_of(const json_t *job, const char *member)
{
    return json_number_value(json_object_get(job, member));
}

bool job_has_ended(const json_t *job)
{
    return has_value(job, "state", "done") || has_value(job, "state", "failed") ||
           has_value(job, "state", "ended");
}

static void add_ending(Buffer *text, const json_t *job)
{
    static const char *const WORDS[JOB_OUTCOME_COUNT] = {[OUTCOME_TIMEOUT] = "out of time",
                                                         [OUTCOME_OUT_OF_MEMORY] = "out of memory",
                                                         [OUTCOME_CANCELLED] = "cancelled",
                                                         [OUTCOME_NODE_FAILURE] = "its node failed",
                                                         [OUTCOME_NOT_STARTED] = "could not start"};
    for (size_t outcome = 0; outcome < COUNT_OF(WORDS); outcome++)
        if (WORDS[outcome] && has_value(job, "outcome", job_outcome_name((JobOutcome)outcome))) {
            buffer_printf(text, ": %s", WORDS[outcome]);
            return;
        }
    int signal = (int)number_of(job, "signal");
    if (signal)
        buffer_printf(text, ": signal %d, %s", signal, strsignal(signal));
    else if (number_of(job, "exit_status") != 0)
        buffer_printf(text, ": exit status %.0f", number_of(job, "exit_status"));
}

void add_fate(Buffer *text, const json_t *job)
{
    const json_t *reason = json_object_get(job, "reason");
    if (json_is_true(json_object_get(job, "stuck"))) {
        buffer_add_text(text, "is stuck: ");
        add_json_text(text, json_is_string(reason) ? reason : json_object_get(job, "native_state"));
        return;
    }
    add_json_text(text, json_object_get(job, "state"));
    add_ending(text, job);
    if (json_is_string(reason)) {
        buffer_add_text(text, " (");
        add_json_text(text, reason);
        buffer_add_char(text, ')');
    }
}

static void add_duration(Buffer *text, double seconds)
{
    int64_t whole = (int64_t)seconds;
    if (whole >= 3600)
        buffer_printf(text, "%" PRId64 "h %02" PRId64 "m", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        buffer_printf(text, "%" PRId64 "m %02" PRId64 "s", whole / 60, whole % 60);
    else
        buffer_printf(text, "%.3gs", seconds);
}

static void add_size(Buffer *text, double bytes)
{
    const char *unit = "KMGTP";
    for (bytes /= 1024; bytes >= 1024 && unit[1]; unit++)
        bytes /= 1024;
    buffer_printf(text, "%.1f %ciB", bytes, *unit);
}

/* `used` is below 0 if it is not known, and `asked` is then 0. */
static void add_share(Buffer *text, double used, double asked, void (*add)(Buffer *text, double amount))
{
    if (used >= 0)
        add(text, used);
    if (asked <= 0)
        return;
    buffer_add_text(text, used >= 0 ? " of " : "up to ");
    add(text, asked);
    if (used >= 0)
        buffer_printf(text, " (%.0f%%)", 100 * used / asked);
}

static double used_of(const json_t *job, const char *member)
{
    return json_is_number(json_object_get(job, member)) ? number_of(job, member) : -1;
}

static void add_time_used(Buffer *text, const json_t *job, const char *member)
{
    int64_t start = time_of(json_object_get(job, "start_time"));
    bool is_running = start && has_value(job, "state", "running");
    add_share(text, is_running ? (double)(time(NULL) - start) : used_of(job, member),
              number_of(job, "time_limit_seconds"), add_duration);
}

static void add_cpu_used(Buffer *text, const json_t *job, const char *member)
{
    if (used_of(job, member) >= 0)
        add_share(text, used_of(job, member), number_of(job, "cpus") * number_of(job, "elapsed_seconds"),
                  add_duration);
}

static void add_memory_used(Buffer *text, const json_t *job, const char *member)
{
    add_share(text, used_of(job, member), number_of(job, "memory_bytes"), add_size);
}

static void add_plain(Buffer *text, const json_t *job, const char *member)
{
    const json_t *value = json_object_get(job, member);
    if (json_is_integer(value))
        buffer_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_add_text(text, i ? ", " : "");
        add_json_text(text, json_array_get(value, i));
    }
    add_json_text(text, value);
}

static void add_state(Buffer *text, const json_t *job, const char *member)
{
    add_plain(text, job, member);
    if (json_is_true(json_object_get(job, "stuck")))
        buffer_add_text(text, ", and stuck until somebody acts");
    if (!job_has_ended(job) && json_is_string(json_object_get(job, "native_state"))) {
        buffer_add_text(text, " (");
        add_plain(text, job, "native_state");
        buffer_add_char(text, ')');
    }
}

static void add_time(Buffer *text, const json_t *job, const char *member)
{
    add_local_time(text, json_object_get(job, member), "%F %T");
}

static const struct {
    const char *title;
    const char *member;
    void (*add)(Buffer *text, const json_t *job, const char *member);
} LINES[] = {
    {"Job", "id", add_plain},
    {"Name", "name", add_plain},
    {"State", "state", add_state},
    {"Outcome", "outcome", add_plain},
    {"Reason", "reason", add_plain},
    {"Exit status", "exit_status", add_plain},
    {"Signal", "signal", add_plain},
    {"Cluster", "cluster", add_plain},
    {"Queue", "queue", add_plain},
    {"Hosts", "hosts", add_plain},
    {"Submitted", "submit_time", add_time},
    {"Started", "start_time", add_time},
    {"Ended", "end_time", add_time},
    {"CPUs", "cpus", add_plain},
    {"Time", "elapsed_seconds", add_time_used},
    {"CPU time", "cpu_seconds", add_cpu_used},
    {"Memory", "peak_memory_bytes", add_memory_used},
    {"Directory", "work_dir", add_plain},
    {"Stdout", "stdout", add_plain},
    {"Stderr", "stderr", add_plain},
};

void add_job_sheet(Buffer *text, const json_t *job)
{
    Buffer value = {0};
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        buffer_resize(&value, 0);
        LINES[i].add(&value, job, LINES[i].member);
        if (value.size)
            buffer_printf(text, "%-12s %s\n", LINES[i].title, buffer_text(&value));
    }
    buffer_release(&value);
}
