/* The user's jobs from squeue, and from sacct how those ended that squeue has forgotten. */
#include "common/memory.h"
#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/commands.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/ranges.h"
#include "proxy/dialects/slurm/sentinel.h"
#include "proxy/dialects/slurm/states.h"
#include "proxy/dialects/slurm/verdict.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum { RAW, ID, NAME, USER, PARTITION, STATE, EXIT, HOSTS, SUBMIT, START, END, PRIORITY, FIELD_COUNT };

static const char *const SQUEUE_FIELDS[FIELD_COUNT] = {
    "jobid",     "jobarrayid", "name",       "username",  "partition", "state",
    "exit_code", "nodelist",   "submittime", "starttime", "endtime",   "prioritylong",
};
static const char SACCT_FIELDS[] =
    "JobIDRaw,JobID,JobName,User,Partition,State,ExitCode,NodeList,Submit,Start,End,Priority";

/* The caller's variables may filter or rearrange. Times come as seconds, and lists of tasks uncut. */
static void set_environment(const Invocation *invocation, Command *command)
{
    for (const char *const *entry = invocation->environment; entry && *entry; entry++)
        if (bytes_starts(bytes_of(*entry), "SQUEUE_") || bytes_starts(bytes_of(*entry), "SACCT_"))
            words_add_bytes(&command->environment, bytes_head(bytes_of(*entry), strcspn(*entry, "=")));
    words_add(&command->environment, "SLURM_TIME_FORMAT=%s");
    words_add(&command->environment, "SLURM_BITSTR_LEN=0");
}

void slurm_roster_command(const Invocation *invocation, unsigned variant, Command *command)
{
    (void)variant;
    Buffer format = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        buffer_printf(&format, "%s%s:0%s", i ? "," : "", SQUEUE_FIELDS[i], slurm_sentinel());
    const char *const args[] = {
        "-a", "-h", "-r", "-t", "all", "-u", invocation->user, "-O", buffer_text(&format)};
    command->program = "squeue";
    for (size_t i = 0; i < COUNT_OF(args); i++)
        words_add(&command->args, args[i]);
    buffer_release(&format);
    set_environment(invocation, command);
}

size_t slurm_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                             const JobKey *keys, size_t key_count, Command *command)
{
    (void)call;
    (void)variant;
    const char *const args[] = {"-n", "-X", "-p", "--delimiter", slurm_sentinel(), "-o", SACCT_FIELDS};
    command->program = "sacct";
    for (size_t i = 0; i < COUNT_OF(args); i++)
        words_add(&command->args, args[i]);
    /* Unlike the other commands, sacct does not read this variable. */
    const char *clusters = environment_get(invocation->environment, "SLURM_CLUSTERS");
    if (clusters)
        words_adopt(&command->args, formatted("--clusters=%s", clusters));
    set_environment(invocation, command);
    words_add(&command->args, "-j");
    return add_number_list(&command->args, keys, key_count);
}

/* "N/A", "Unknown" and "None" give 0. */
static int64_t read_time(Bytes field)
{
    uint64_t seconds = 0;
    return bytes_take_number(&field, &seconds) && !field.size ? (int64_t)seconds : 0;
}

/* "STATUS:SIGNAL", or from an older squeue what wait() gave. A signal counts as in a shell. */
static void read_exit_status(Bytes field, JobInfo *job)
{
    enum { SIGNALLED = 128, WAIT_STATUS_MAX = 0xffff };
    uint64_t status = 0;
    uint64_t signal = 0;
    if (!bytes_take_number(&field, &status) || status > WAIT_STATUS_MAX)
        return;
    if (!bytes_take_prefix(&field, ":")) {
        signal = WTERMSIG((int)status);
        status = WEXITSTATUS((int)status);
    } else if (!bytes_take_number(&field, &signal) || signal >= SIGNALLED) {
        return;
    }
    job->exit_status = (int)(signal ? SIGNALLED + signal : status);
    /* A job that was cancelled or timed out shows 0 whatever its script did. */
    job->has_exit_status = job->state == JOB_DONE || job->exit_status != 0;
}

static JobInfo describe_job(const Bytes *fields)
{
    JobInfo job = {
        .id = fields[ID],
        .name = fields[NAME],
        .user = fields[USER],
        .queue = fields[PARTITION],
        .native_state = bytes_head(fields[STATE], bytes_find(fields[STATE], " ")),
        .submit_time = read_time(fields[SUBMIT]),
    };
    const SlurmState *state = slurm_state_shown(job.native_state);
    job.state = state ? state->neutral : JOB_QUEUED;
    if (job.state == JOB_QUEUED && bytes_is(fields[PRIORITY], "0"))
        job.state = JOB_HELD;
    /* The times of what is still to come are estimates. */
    if (job.state != JOB_QUEUED && job.state != JOB_HELD && fields[HOSTS].size)
        job.start_time = read_time(fields[START]);
    if (job_state_is_final(job.state)) {
        job.end_time = read_time(fields[END]);
        read_exit_status(fields[EXIT], &job);
    }
    return job;
}

/* sacct keeps tasks that were cancelled before they started in one row. */
static void report_tasks(JobInfo job, uint64_t array, Bytes ranges, JobSink *sink)
{
    for (NumberRange range; slurm_take_range(&ranges, &range) && range.last <= JOB_MAX_TASK;) {
        for (uint64_t task = range.first; task <= range.last; task += range.step) {
            char id[sizeof "18446744073709551615_18446744073709551615"];
            snprintf(id, sizeof id, "%" PRIu64 "_%" PRIu64, array, task);
            job.id = bytes_of(id);
            job.key = job_task(array, task);
            sink->job(sink, &job);
        }
    }
}

static bool report_row(Bytes row, bool only_ended, JobSink *sink)
{
    Bytes fields[FIELD_COUNT] = {0};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        slurm_take_field(&row, &fields[i]);
    if (bytes_is(fields[HOSTS], "None assigned"))
        fields[HOSTS] = (Bytes){0};
    Bytes after_id = fields[ID];
    SlurmId id;
    uint64_t raw;
    if (!take_job_number(&fields[RAW], &raw) || !slurm_take_id(&after_id, &id))
        return false;
    JobInfo job = describe_job(fields);
    if (only_ended && !job_state_is_final(job.state))
        return true;
    Buffer hosts = {0};
    slurm_expand_hosts(fields[HOSTS], &hosts);
    job.hosts = buffer_bytes(&hosts);
    job.key = id.form == ID_COMPONENT ? job_plain(raw) : slurm_id_key(id);
    if (id.form == ID_FOLDED)
        report_tasks(job, id.number, after_id, sink);
    else
        sink->job(sink, &job);
    buffer_release(&hosts);
    return true;
}

static Verdict read_jobs(Reader *reader, bool only_ended, JobSink *sink)
{
    Buffer row = {0};
    RowOutcome outcome = slurm_read_row(reader, FIELD_COUNT, &row);
    while (outcome == ROW_READ && report_row(buffer_bytes(&row), only_ended, sink))
        outcome = slurm_read_row(reader, FIELD_COUNT, &row);
    buffer_release(&row);
    return slurm_finish(reader, outcome == ROW_NONE_LEFT);
}

Verdict slurm_read_roster(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    (void)invocation;
    (void)variant;
    return read_jobs(reader, false, sink);
}

Verdict slurm_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    (void)invocation;
    Verdict verdict = read_jobs(reader, true, sink);
    /* Without slurmdbd, all that is ever known of an end is what the roster showed. */
    return slurm_failed_with(reader_finish(reader), SLURM_NO_ACCOUNTING) ? VERDICT_DATA : verdict;
}
