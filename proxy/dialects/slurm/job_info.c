#include "proxy/dialects/slurm/job_info.h"

#include "proxy/dialects/common.h"
#include "proxy/dialects/slurm/amounts.h"
#include "proxy/dialects/slurm/ids.h"
#include "proxy/dialects/slurm/log_paths.h"
#include "proxy/dialects/slurm/ranges.h"
#include "proxy/dialects/slurm/states.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

enum { MILLISECONDS = 1000, SIGNALLED = 128 };

/* The low bits of slurmd's error "could not connect IO", which Slurm stores as if they were a signal. */
enum { SIGNAL_OF_IO_ERROR = 53 };
static const char IO_ERROR[] = "Slurmd could not connect IO: the job's log or input file cannot be opened";

/* Older releases give this reason for any signal too. */
static const char LAUNCH_FAILURE[] = "JobLaunchFailure";

/* Parts of the reasons that no amount of waiting ends. */
static const char *const STUCK_REASONS[] = {
    "DependencyNeverSatisfied",
    "BadConstraints",
    "JobHoldMaxRequeue",
    "failed requeued held",
    "failure limit exceeded",
    "InvalidAccount",
    "InvalidQOS",
    "NotAllowed",
    "not permitted to use this partition",
    "PartitionConfig",
    "PartitionNodeLimit",
    "PartitionTimeLimit",
    "MaxMemPerLimit",
    "PerJob",
    "PerNode",
    "QOSMin",
    "ReservationDeleted",
    "ReservationInvalid",
    NULL,
};

/* "STATUS:SIGNAL", or from an older squeue what wait() gave. A signal counts as in a shell. */
static void read_exit_status(Bytes field, JobInfo *job)
{
    enum { WAIT_STATUS_MAX = 0xffff };
    uint64_t status = 0;
    uint64_t signal = 0;
    if (!bytes_take_number(&field, &status) || status > WAIT_STATUS_MAX)
        return;
    if (!bytes_take_prefix(&field, ":")) {
        signal = WTERMSIG((int)status);
        status = WEXITSTATUS((int)status);
    } else if (!bytes_take_number(&field, &signal)) {
        return;
    }
    /* Such as the 125 that stands for "out of memory". */
    if (signal >= NSIG)
        return;
    job->signal = (int)signal;
    job->exit_status = (int)(signal ? SIGNALLED + signal : status);
    /* A job that was cancelled or timed out shows 0 whatever its script did. */
    job->has_exit_status = job->state == JOB_DONE || job->exit_status != 0;
}

static JobOutcome outcome_of(const SlurmState *state, const JobInfo *job)
{
    if (state->outcome == OUTCOME_TIMEOUT && !job->start_time)
        return OUTCOME_NOT_STARTED;
    if (state->outcome != OUTCOME_EXIT)
        return state->outcome;
    if (job->signal == SIGNAL_OF_IO_ERROR || !job->start_time)
        return OUTCOME_NOT_STARTED;
    if (job->signal)
        return OUTCOME_SIGNAL;
    if (bytes_is(job->reason, LAUNCH_FAILURE))
        return OUTCOME_NOT_STARTED;
    return job->has_exit_status ? OUTCOME_EXIT : OUTCOME_UNKNOWN;
}

/* squeue goes on showing what a cancelled job last waited for. sacct has only the state, which may say more.
 */
static Bytes reason_of_end(const SlurmState *state, const JobRow *row, const JobInfo *job)
{
    if (job->state == JOB_DONE)
        return (Bytes){0};
    if (bytes_has(row->fields[FIELD_STATE], " by "))
        return row->fields[FIELD_STATE];
    if (job->outcome == OUTCOME_CANCELLED)
        return has_any(job->reason, STUCK_REASONS) ? job->reason : (Bytes){0};
    if (job->outcome == OUTCOME_SIGNAL && bytes_is(job->reason, LAUNCH_FAILURE))
        return (Bytes){0};
    return job->reason.size ? job->reason : bytes_of(state->reason);
}

static void describe_end(const SlurmState *state, const JobRow *row, JobInfo *job)
{
    job->end_time = slurm_whole_number(row->fields[FIELD_END]);
    job->resources.elapsed_seconds = slurm_milliseconds(row->fields[FIELD_ELAPSED]) / MILLISECONDS;
    read_exit_status(row->fields[FIELD_EXIT], job);
    job->outcome = outcome_of(state, job);
    job->reason = reason_of_end(state, row, job);
    if (job->outcome != OUTCOME_NOT_STARTED)
        return;
    if (job->signal == SIGNAL_OF_IO_ERROR)
        job->reason = bytes_of(IO_ERROR);
    job->has_exit_status = false;
    job->exit_status = job->signal = 0;
}

static int64_t resource_of(const JobRow *row, const char *name)
{
    int64_t allocated = slurm_resource(row->fields[FIELD_ALLOCATED], name);
    return allocated ? allocated : slurm_resource(row->fields[FIELD_REQUESTED], name);
}

static JobInfo copy_fields(const JobRow *row)
{
    const Bytes *fields = row->fields;
    return (JobInfo){
        .id = fields[FIELD_ID],
        .name = fields[FIELD_NAME],
        .user = fields[FIELD_USER],
        .queue = fields[FIELD_PARTITION],
        .native_state = bytes_head(fields[FIELD_STATE], bytes_find(fields[FIELD_STATE], " ")),
        .submit_time = slurm_whole_number(fields[FIELD_SUBMIT]),
        .reason = fields[FIELD_REASON],
        .cluster = fields[FIELD_CLUSTER],
        .work_dir = bytes_starts(fields[FIELD_WORK_DIR], "/") ? fields[FIELD_WORK_DIR] : (Bytes){0},
        .resources = {.cpus = resource_of(row, "cpu="),
                      .memory_bytes = resource_of(row, "mem="),
                      .time_limit_seconds = slurm_milliseconds(fields[FIELD_TIME_LIMIT]) / MILLISECONDS},
    };
}

static bool is_waiting(const JobInfo *job)
{
    return job->state == JOB_QUEUED || job->state == JOB_HELD;
}

JobInfo slurm_describe_job(const JobRow *row)
{
    JobInfo job = copy_fields(row);
    const SlurmState *state = slurm_state_shown(job.native_state);
    job.state = state ? state->neutral : JOB_QUEUED;
    if (job.state == JOB_QUEUED && bytes_is(row->fields[FIELD_PRIORITY], "0"))
        job.state = JOB_HELD;
    job.stuck = is_waiting(&job) && has_any(job.reason, STUCK_REASONS);
    job.awaits_person = job.stuck || job.state == JOB_HELD;
    /* The times of what is still to come are estimates. */
    if (!is_waiting(&job) && row->fields[FIELD_HOSTS].size)
        job.start_time = slurm_whole_number(row->fields[FIELD_START]);
    if (state && job_state_is_final(job.state))
        describe_end(state, row, &job);
    return job;
}

static void report_with_logs(const LogOwner *owner, JobInfo job, JobSink *sink)
{
    Buffer out = {0};
    Buffer err = {0};
    slurm_log_path(owner, FIELD_STDOUT, &out);
    slurm_log_path(owner, FIELD_STDERR, &err);
    job.stdout_path = buffer_bytes(&out);
    job.stderr_path = buffer_bytes(&err);
    sink->job(sink, &job);
    buffer_release(&out);
    buffer_release(&err);
}

/* sacct keeps tasks that were cancelled before they started in one row. */
static void report_tasks(LogOwner owner, JobInfo job, Bytes ranges, JobSink *sink)
{
    owner.id.form = ID_TASK;
    owner.raw = 0;
    for (NumberRange range; slurm_take_range(&ranges, &range) && range.last <= JOB_MAX_TASK;) {
        for (owner.id.index = range.first; owner.id.index <= range.last; owner.id.index += range.step) {
            char id[sizeof "18446744073709551615_18446744073709551615"];
            snprintf(id, sizeof id, "%" PRIu64 "_%" PRIu64, owner.id.number, owner.id.index);
            job.id = bytes_of(id);
            job.key = slurm_id_key(owner.id);
            report_with_logs(&owner, job, sink);
        }
    }
}

bool slurm_report_job(const Invocation *invocation, const JobRow *row, JobInfo job, JobSink *sink)
{
    LogOwner owner = {.invocation = invocation, .row = row};
    Bytes raw = row->fields[FIELD_RAW_ID];
    Bytes after_id = row->fields[FIELD_ID];
    if (!take_job_number(&raw, &owner.raw) || !slurm_take_id(&after_id, &owner.id))
        return false;
    Buffer hosts = {0};
    slurm_expand_hosts(row->fields[FIELD_HOSTS], &hosts);
    job.hosts = owner.hosts = buffer_bytes(&hosts);
    job.key = owner.id.form == ID_COMPONENT ? job_plain(owner.raw) : slurm_id_key(owner.id);
    /* Tasks show the array's number until they start, and only the last to start keeps it. */
    if (owner.id.form == ID_TASK && owner.raw == owner.id.number && !job.start_time)
        owner.raw = 0;
    if (owner.id.form == ID_FOLDED)
        report_tasks(owner, job, after_id, sink);
    else
        report_with_logs(&owner, job, sink);
    buffer_release(&hosts);
    return true;
}
