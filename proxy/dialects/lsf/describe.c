#include "proxy/dialects/lsf/describe.h"

#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/lsf/ids.h"
#include "proxy/dialects/lsf/paths.h"

#include <ctype.h>
#include <signal.h>
#include <time.h>

enum { DAY = 24 * 60 * 60, LEAP_CYCLE = 4 };

/* IBM LSF's words for why a job ended. */
static const struct {
    const char *word;
    JobOutcome outcome;
} TERMINATIONS[] = {
    {"TERM_RUNLIMIT", OUTCOME_TIMEOUT},          {"TERM_CPULIMIT", OUTCOME_TIMEOUT},
    {"TERM_DEADLINE", OUTCOME_TIMEOUT},          {"TERM_MEMLIMIT", OUTCOME_OUT_OF_MEMORY},
    {"TERM_SWAP", OUTCOME_OUT_OF_MEMORY},        {"TERM_OWNER", OUTCOME_CANCELLED},
    {"TERM_ADMIN", OUTCOME_CANCELLED},           {"TERM_FORCE_", OUTCOME_CANCELLED},
    {"TERM_BUCKET_KILL", OUTCOME_CANCELLED},     {"TERM_ZOMBIE", OUTCOME_NODE_FAILURE},
    {"TERM_PRE_EXEC_FAIL", OUTCOME_NOT_STARTED}, {"TERM_CWD_NOTEXIST", OUTCOME_NOT_STARTED},
    {"TERM_ORPHAN_SYSTEM", OUTCOME_NOT_STARTED},
};

/* "Dec 25 15:45", maybe with seconds and a year. Without one, it is the latest year that is not ahead. */
static int64_t read_time(Bytes text)
{
    int64_t moment = read_utc_time(text, "%b %d %H:%M:%S %Y");
    time_t now = time(NULL);
    time_t latest = now + DAY;
    struct tm today;
    if (moment || !text.size || !gmtime_r(&latest, &today))
        return moment;
    Buffer dated = {0};
    for (int back = 0; back < LEAP_CYCLE && (!moment || moment > latest); back++) {
        buffer_set(&dated, bytes_of(""));
        buffer_printf(&dated, "%d %.*s", 1900 + today.tm_year - back, BYTES_ARG(text));
        moment = read_utc_time(buffer_bytes(&dated), "%Y %b %d %H:%M:%S");
        if (!moment)
            moment = read_utc_time(buffer_bytes(&dated), "%Y %b %d %H:%M");
    }
    buffer_release(&dated);
    return moment;
}

/* LSF repeats a host for each slot, or writes `4*node1`. */
static void add_host(Buffer *hosts, Bytes host)
{
    if (bytes_has(host, "*"))
        host = bytes_after(host, bytes_find(host, "*") + 1);
    Bytes all = buffer_bytes(hosts);
    size_t start = all.size;
    while (start > 0 && all.data[start - 1] != ',')
        start--;
    if (bytes_equal(bytes_after(all, start), host))
        return;
    if (hosts->size)
        buffer_add_char(hosts, ',');
    buffer_add(hosts, host);
}

static void list_hosts(Bytes shown, Buffer *hosts)
{
    Bytes host;
    if (!bytes_starts(shown, "<"))
        while (bytes_take_field(&shown, ':', &host))
            add_host(hosts, host);
    for (; bytes_take_prefix(&shown, "<") && bytes_take_field(&shown, '>', &host); shown = bytes_trim(shown))
        add_host(hosts, host);
}

/* OpenLava names no cause. It sends SIGUSR2 at the run limit, and else the signals that bkill sends. */
static void explain_signal(const LsfSource *source, JobInfo *job)
{
    const JobResources *used = &job->resources;
    bool may_be_bkill = job->signal == SIGINT || job->signal == SIGTERM || job->signal == SIGKILL;
    bool is_late = used->time_limit_seconds && used->elapsed_seconds >= used->time_limit_seconds;
    if (is_late && (job->signal == SIGUSR2 || (may_be_bkill && source->tells_kills))) {
        job->outcome = OUTCOME_TIMEOUT;
        job->reason = bytes_of("RUNLIMIT reached");
    } else if (may_be_bkill && source->enforces_memory_limit && used->memory_bytes &&
               used->peak_memory_bytes >= used->memory_bytes) {
        job->outcome = OUTCOME_OUT_OF_MEMORY;
        job->reason = bytes_of("MEMLIMIT reached");
    } else if (!may_be_bkill || source->tells_kills) {
        job->outcome = OUTCOME_SIGNAL;
    }
}

static void explain_failure(const LsfSource *source, const LsfLongRecord *facts, JobInfo *job)
{
    job->reason = facts->termination.size ? facts->termination : facts->kill_request;
    for (size_t i = 0; i < COUNT_OF(TERMINATIONS); i++) {
        if (bytes_starts(facts->termination, TERMINATIONS[i].word)) {
            job->outcome = TERMINATIONS[i].outcome;
            return;
        }
    }
    if (facts->kill_request.size)
        job->outcome = OUTCOME_CANCELLED;
    else if (job->signal)
        explain_signal(source, job);
    else if (job->has_exit_status && job->exit_status)
        job->outcome = OUTCOME_EXIT;
    else if (source->tells_kills && facts->submitted.size && !facts->started.size)
        job->outcome = OUTCOME_NOT_STARTED;
}

static void add_end(const LsfSource *source, const LsfLongRecord *facts, JobInfo *job)
{
    job->end_time = read_time(facts->finished);
    job->has_exit_status = facts->has_exit_status;
    job->exit_status = facts->exit_status;
    job->signal = signal_in_status(job->exit_status);
    job->resources = facts->resources;
    if (facts->has_exact_times && job->start_time && job->end_time > job->start_time)
        job->resources.elapsed_seconds = job->end_time - job->start_time;
    if (job->state == JOB_DONE)
        job->outcome = OUTCOME_SUCCESS;
    else
        explain_failure(source, facts, job);
}

/* Each reason ends in how many hosts it holds for, as in `: 3 hosts;`, which changes at each pass. */
static void join_reasons(Bytes reasons, Buffer *joined)
{
    for (Bytes reason; bytes_take_field(&reasons, ';', &reason);) {
        reason = bytes_trim(reason);
        const char *colon = reason.size ? memrchr(reason.data, ':', reason.size) : NULL;
        Bytes count = bytes_after(reason, colon ? (size_t)(colon - reason.data) + 2 : reason.size);
        if (count.size && isdigit((unsigned char)count.data[0]) && bytes_has(count, " host"))
            reason.size -= count.size + 2;
        if (reason.size)
            buffer_printf(joined, "%s%.*s", joined->size ? "; " : "", BYTES_ARG(reason));
    }
}

/* A live job's record may also show an estimate, or what an earlier run left. Those are not taken. */
static void add_wait(const LsfLongRecord *facts, Buffer *reason, JobInfo *job)
{
    if (job->state != JOB_RUNNING)
        join_reasons(facts->wait_reasons, reason);
    job->reason = buffer_bytes(reason);
    job->stuck = bytes_has(job->reason, "never satisfied");
    job->awaits_person = job->stuck || bytes_is(facts->state, "PSUSP") || bytes_is(facts->state, "USUSP");
    job->resources.cpus = facts->resources.cpus;
    job->resources.memory_bytes = facts->resources.memory_bytes;
    job->resources.time_limit_seconds = facts->resources.time_limit_seconds;
}

void lsf_report_job(const LsfSource *source, JobKey key, JobState state, const LsfLongRecord *facts)
{
    enum { ID, HOSTS, REASON, TEXT_COUNT };
    Buffer texts[TEXT_COUNT] = {{0}};
    bool has_started = state != JOB_QUEUED && state != JOB_HELD;
    lsf_print_id(&texts[ID], key);
    if (has_started)
        list_hosts(facts->hosts, &texts[HOSTS]);
    LsfPaths paths = source->has_exact_paths ? lsf_paths(source->invocation, key, facts) : (LsfPaths){0};
    JobInfo job = {
        .key = key,
        .id = buffer_bytes(&texts[ID]),
        .name = facts->name,
        .user = facts->user,
        .queue = facts->queue,
        .native_state = facts->state,
        .hosts = buffer_bytes(&texts[HOSTS]),
        .state = state,
        .submit_time = read_time(facts->submitted),
        .start_time = has_started ? read_time(facts->started) : 0,
        .stdout_path = buffer_bytes(&paths.out),
        .stderr_path = buffer_bytes(&paths.err),
        .work_dir = buffer_bytes(&paths.work_dir),
    };
    if (job_state_is_final(state))
        add_end(source, facts, &job);
    else
        add_wait(facts, &texts[REASON], &job);
    source->sink->job(source->sink, &job);
    lsf_paths_release(&paths);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        buffer_release(&texts[i]);
}
