#include "proxy/dialects/pbs_family/jobs.h"

#include "proxy/dialects/common.h"
#include "proxy/dialects/pbs_family/values.h"

#include <limits.h>

enum { COLUMN_ID, COLUMN_USER, COLUMN_QUEUE, COLUMN_NAME };

JobState pbs_live_state(char state)
{
    switch (state) {
    case 'H':
        return JOB_HELD;
    case 'R':
    case 'B':
    case 'E':
        return JOB_RUNNING;
    case 'S':
    case 'U':
        return JOB_SUSPENDED;
    default:
        return JOB_QUEUED;
    }
}

static bool is_listed(Bytes list, Bytes host)
{
    for (Bytes listed; bytes_take_field(&list, ',', &listed);)
        if (bytes_equal(listed, host))
            return true;
    return false;
}

void pbs_list_hosts(Bytes exec_host, Buffer *hosts)
{
    Bytes previous = {0};
    for (Bytes chunk; bytes_take_field(&exec_host, '+', &chunk);) {
        Bytes host = bytes_head(chunk, bytes_find(chunk, "/"));
        if (!bytes_equal(host, previous) && !is_listed(buffer_bytes(hosts), host))
            buffer_printf(hosts, "%s%.*s", hosts->size ? "," : "", BYTES_ARG(host));
        previous = host;
    }
}

JobInfo pbs_describe_row(const Record *row, const char *user, const char *ended_states)
{
    Bytes id = row_word(row->bytes, COLUMN_ID);
    return (JobInfo){
        .key = row->id.key,
        .id = short_host(bytes_head(id, bytes_find(id, "*"))), /* the server's name may be cut off */
        .name = row_word(row->bytes, COLUMN_NAME),
        .user = bytes_of(user),
        .queue = row_word(row->bytes, COLUMN_QUEUE),
        .native_state = {&row->state, 1},
        .state = state_is(row->state, ended_states) ? JOB_ENDED : pbs_live_state(row->state),
    };
}

static void add_resources(const PbsAttributes *attributes, JobInfo *job)
{
    JobResources *resources = &job->resources;
    if (attributes->cpus.size)
        resources->cpus = pbs_read_count(attributes->cpus);
    resources->memory_bytes = pbs_read_size(attributes->memory);
    resources->time_limit_seconds = pbs_read_duration(attributes->walltime);
    if (job->state != JOB_ENDED)
        return;
    resources->elapsed_seconds = pbs_read_duration(attributes->used_walltime);
    resources->cpu_milliseconds = pbs_read_duration(attributes->used_cput) * 1000;
    resources->peak_memory_bytes = pbs_read_size(attributes->used_memory);
}

static void set_exit_status(Bytes text, JobInfo *job)
{
    bool is_negative = bytes_take_prefix(&text, "-");
    uint64_t status = 0;
    if (!bytes_take_number(&text, &status) || text.size || status > INT_MAX)
        return;
    job->has_exit_status = true;
    job->exit_status = is_negative ? -(int)status : (int)status;
    job->signal = signal_in_status(job->exit_status);
}

/* `depend` also lists the jobs that wait for this one, as `before...`. */
static bool waits_for_others(const PbsAttributes *attributes)
{
    return bytes_has(attributes->hold_types, "s") &&
           has_any(attributes->depend, (const char *const[]){"after", "on:", NULL});
}

static const PbsExitCode *find_code(const PbsExitCode *codes, const JobInfo *job)
{
    for (; codes->status; codes++)
        if (codes->status == job->exit_status)
            return codes;
    return NULL;
}

static JobOutcome outcome_of(const JobInfo *job, const PbsAttributes *attributes)
{
    if (job->has_exit_status && job->exit_status == 0)
        return OUTCOME_SUCCESS;
    if (attributes->was_deleted)
        return OUTCOME_CANCELLED;
    /* The server drops a job whose dependency has failed. */
    if (!job->has_exit_status)
        return !job->start_time && waits_for_others(attributes) ? OUTCOME_NOT_STARTED : OUTCOME_UNKNOWN;
    if (!job->signal)
        return job->exit_status > 0 ? OUTCOME_EXIT : OUTCOME_UNKNOWN;
    /* Older versions tell a job that ran out of time only by its signal. */
    int64_t limit = job->resources.time_limit_seconds;
    return limit && job->resources.elapsed_seconds >= limit ? OUTCOME_TIMEOUT : OUTCOME_SIGNAL;
}

static void add_end(const PbsAttributes *attributes, const PbsExitCode *codes, JobInfo *job)
{
    set_exit_status(attributes->exit_status, job);
    const PbsExitCode *code = find_code(codes, job);
    job->outcome = code ? code->outcome : outcome_of(job, attributes);
    if (job->has_exit_status || job->outcome != OUTCOME_UNKNOWN)
        job->state = job->outcome == OUTCOME_SUCCESS ? JOB_DONE : JOB_FAILED;
}

/* The server itself holds a job for a dependency, or after failed starts; `p` is for a bad password. */
static void add_wait(const PbsAttributes *attributes, JobInfo *job)
{
    Bytes holds = attributes->hold_types;
    job->stuck = bytes_starts(attributes->comment, "Can Never Run") || bytes_has(holds, "p") ||
                 (bytes_has(holds, "s") && bytes_has(attributes->comment, "too many failed attempts"));
    job->awaits_person = job->stuck || bytes_has(holds, "u") || bytes_has(holds, "o") ||
                         (bytes_has(holds, "s") && !waits_for_others(attributes));
}

/* Leaves out where and when the job started, and the free resources, which change at each pass. */
static Bytes comment_as_reason(Bytes comment)
{
    if (!bytes_starts(comment, "Job run at ") && !bytes_starts(comment, "Job started on "))
        return bytes_head(comment, bytes_find(comment, " (R: "));
    Bytes end = bytes_after(comment, bytes_find(comment, ") and ") + strlen(") and "));
    return bytes_is(end, "finished") || bytes_is(end, "failed") ? (Bytes){0} : end;
}

static void write_reason(const PbsAttributes *attributes, const JobInfo *job, Buffer *reason)
{
    bool waits = job->state == JOB_QUEUED || job->state == JOB_HELD;
    /* A hold leaves in place the comment that the job had in the queue. */
    if (waits && job->awaits_person && !job->stuck)
        buffer_printf(reason, "Hold_Types = %.*s", BYTES_ARG(attributes->hold_types));
    else if (!job->stuck && (waits || job->outcome == OUTCOME_NOT_STARTED) && waits_for_others(attributes))
        buffer_printf(reason, "depend = %.*s", BYTES_ARG(attributes->depend));
    else
        buffer_add(reason, comment_as_reason(attributes->comment));
}

static void write_path(const PbsAttributes *attributes, const JobInfo *job, char letter, Buffer *path)
{
    if (bytes_is(attributes->join_path, "oe") || bytes_is(attributes->join_path, "eo"))
        letter = attributes->join_path.data[0];
    PbsStream stream = {
        .job = job->key,
        .full_id = attributes->full_id,
        .name = job->name,
        .letter = letter,
        .path = letter == 'o' ? attributes->output_path : attributes->error_path,
        .keep_files = attributes->keep_files,
        .job_dir = attributes->job_dir,
    };
    pbs_stream_path(&stream, path);
}

void pbs_report_job(JobInfo job, const PbsAttributes *attributes, const PbsExitCode *codes, JobSink *sink)
{
    enum { HOSTS, REASON, OUT, ERR, TEXT_COUNT };
    Buffer texts[TEXT_COUNT] = {{0}};
    add_resources(attributes, &job);
    if (job.state == JOB_ENDED)
        add_end(attributes, codes, &job);
    else if (job.state == JOB_QUEUED || job.state == JOB_HELD)
        add_wait(attributes, &job);
    pbs_list_hosts(attributes->exec_host, &texts[HOSTS]);
    write_reason(attributes, &job, &texts[REASON]);
    const PbsExitCode *code = find_code(codes, &job);
    if (code && !texts[REASON].size)
        buffer_printf(&texts[REASON], "JOB_EXEC_%s", code->name);
    write_path(attributes, &job, 'o', &texts[OUT]);
    write_path(attributes, &job, 'e', &texts[ERR]);
    job.hosts = buffer_bytes(&texts[HOSTS]);
    job.reason = buffer_bytes(&texts[REASON]);
    job.stdout_path = buffer_bytes(&texts[OUT]);
    job.stderr_path = buffer_bytes(&texts[ERR]);
    job.work_dir = bytes_starts(attributes->work_dir, "/") ? attributes->work_dir : (Bytes){0};
    sink->job(sink, &job);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        buffer_release(&texts[i]);
}
