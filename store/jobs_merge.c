#include "store/jobs_merge.h"

#include "common/clock.h"

enum { CLOCK_SKEW_SECONDS = 60 }; /* between the scheduler's hosts */

static int64_t began(const JobInfo *job)
{
    return later_of(job->submit_time, job->start_time);
}

/* Submit times all come from the server's clock, though one command may round them to the minute. */
static bool was_submitted_after(const JobInfo *job, const JobInfo *other)
{
    bool is_rounded = other->submit_time % 60 == 0 && job->submit_time - other->submit_time < 60;
    return other->submit_time && job->submit_time > other->submit_time &&
           (!is_rounded || (other->end_time % 60 && job->submit_time > other->end_time));
}

RunOrder run_order(const JobInfo *report, const JobInfo *known)
{
    if (was_submitted_after(report, known))
        return RUN_LATER;
    if (was_submitted_after(known, report) && report->end_time <= known->submit_time)
        return RUN_EARLIER;
    if (known->end_time && (known->submit_time ? report->start_time : began(report)) > known->end_time)
        return RUN_LATER;
    if (!report->end_time || report->end_time >= began(known))
        return RUN_SAME;
    return report->end_time + CLOCK_SKEW_SECONDS < began(known) ? RUN_EARLIER : RUN_MAYBE_EARLIER;
}

bool job_has_result(const JobInfo *job)
{
    return job->state == JOB_DONE || job->state == JOB_FAILED;
}

bool job_lacks_usage(const JobInfo *job)
{
    return job_has_result(job) && job->start_time && !job->resources.cpu_milliseconds &&
           !job->resources.peak_memory_bytes;
}

bool job_is_waiting(const JobInfo *job)
{
    return job->state == JOB_QUEUED || job->state == JOB_HELD;
}

static void fill_text(Bytes *text, Bytes other)
{
    if (!text->size)
        *text = other;
}

static void fill_number(int64_t *number, int64_t other)
{
    if (!*number)
        *number = other;
}

/* What is settled when a job is submitted. */
static void fill_request(JobInfo *job, const JobInfo *other)
{
    fill_number(&job->submit_time, other->submit_time);
    fill_text(&job->cluster, other->cluster);
    fill_text(&job->stdout_path, other->stdout_path);
    fill_text(&job->stderr_path, other->stderr_path);
    fill_text(&job->work_dir, other->work_dir);
    fill_number(&job->resources.cpus, other->resources.cpus);
    fill_number(&job->resources.memory_bytes, other->resources.memory_bytes);
    fill_number(&job->resources.time_limit_seconds, other->resources.time_limit_seconds);
}

/* Why a job waited does not say why it ended, unless it was stuck. */
static Bytes lasting_reason(const JobInfo *job)
{
    return job->stuck || job_state_is_final(job->state) ? job->reason : (Bytes){0};
}

static JobInfo ended_job(JobInfo job, const JobInfo *other)
{
    fill_request(&job, other);
    fill_text(&job.name, other->name);
    fill_text(&job.user, other->user);
    fill_text(&job.queue, other->queue);
    fill_text(&job.hosts, other->hosts);
    fill_number(&job.start_time, other->start_time);
    fill_number(&job.end_time, other->end_time);
    fill_number(&job.resources.elapsed_seconds, other->resources.elapsed_seconds);
    fill_number(&job.resources.cpu_milliseconds, other->resources.cpu_milliseconds);
    fill_number(&job.resources.peak_memory_bytes, other->resources.peak_memory_bytes);
    if (job.state != JOB_DONE && (job_has_result(other) || !job.start_time))
        fill_text(&job.reason, lasting_reason(other));
    if (job.state == other->state && !job.outcome)
        job.outcome = other->outcome;
    if (job.state == other->state && !job.signal)
        job.signal = other->signal;
    return job;
}

JobInfo job_after_listing(const JobInfo *known, const JobInfo *listed)
{
    JobInfo job = *listed;
    if (listed->state == JOB_ENDED && job_has_result(known)) {
        job = ended_job(*known, listed);
        job.native_state = listed->native_state;
    } else if (job_state_is_final(listed->state)) {
        job = ended_job(job, known);
    } else {
        fill_request(&job, known);
        if (job.stuck && known->stuck)
            fill_text(&job.reason, known->reason);
    }
    return job;
}

JobInfo job_after_details(const JobInfo *known, const JobInfo *details)
{
    JobInfo job = *known;
    if (job_state_is_final(known->state) && job_state_is_final(details->state))
        return ended_job(job, details);
    fill_request(&job, details);
    if (job_is_waiting(known) && details->reason.size)
        job.reason = details->reason;
    return job;
}

JobInfo job_after_accounting(const JobInfo *known, const JobInfo *record)
{
    JobInfo job = ended_job(*record, known);
    fill_text(&job.native_state, known->native_state);
    /* The stuck job's own reason names the file or folder. */
    if (record->stuck && known->reason.size)
        job.reason = known->reason;
    return job;
}

JobInfo job_after_leaving(const JobInfo *known)
{
    JobInfo job = *known;
    job.state = JOB_ENDED;
    job.native_state = (Bytes){0};
    job.reason = lasting_reason(known);
    return job;
}
