/* The job list and outcomes, from `qstat -f -w`: the one full layout that takes -u, and it escapes newlines.
 */
#include "proxy/dialects/common.h"
#include "proxy/dialects/pbs/pbs.h"
#include "proxy/dialects/pbs_family/jobs.h"

typedef struct {
    RecordSink sink;
    JobSink *jobs;
    bool only_ended;
    size_t finished_count;
} Lister;

static void start_command(bool has_history, Command *command)
{
    if (has_history)
        words_add(&command->args, "-x");
    words_add(&command->args, "-f");
    words_add(&command->args, "-w");
    words_add(&command->args, "-t");
    words_add(&command->environment, "TZ=UTC0");
}

void pbs_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    command->program = "qstat";
    start_command(variant == PBS_WITH_HISTORY, command);
    if (!invocation->user)
        return;
    words_add(&command->args, "-u");
    words_add(&command->args, invocation->user);
}

size_t pbs_outcome_command(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command)
{
    (void)invocation, (void)call, (void)variant;
    command->program = "qstat";
    words_add(&command->args, "-E");
    start_command(true, command);
    return pbs_add_ids(&command->args, keys, key_count);
}

static int64_t time_value(Bytes record, const char *name)
{
    return read_utc_time(full_value(record, name), "%a %b %d %H:%M:%S %Y");
}

/* A moved job has ended once the server that it went to says so. */
static bool has_ended(const Record *record)
{
    return state_is(record->state, PBS_WORDING.ended_states) ||
           (record->state == 'M' && bytes_is(full_value(record->bytes, "substate"), "92"));
}

static void add_outcome(Bytes record, JobInfo *job)
{
    bool was_deleted = bytes_is(full_value(record, "substate"), "91");
    job->state = was_deleted ? JOB_FAILED : JOB_ENDED;
    pbs_set_exit_status(job, full_value(record, "Exit_status"));
    job->end_time = time_value(record, "obittime");
    if (!job->end_time)
        job->end_time = time_value(record, "mtime");
}

static JobInfo describe(const Record *record)
{
    Bytes text = record->bytes;
    JobInfo job = {
        .key = record->id.key,
        .id = text_between(text, "Job Id: ", "\n"),
        .name = full_value(text, "Job_Name"),
        .user = record->owner,
        .queue = full_value(text, "queue"),
        .native_state = {&record->state, 1},
        .state = has_ended(record) ? JOB_ENDED : pbs_live_state(record->state),
        .submit_time = time_value(text, "ctime"),
    };
    /* A subjob that the server keeps no record of is shown with its array's attributes. */
    if (job_is_task(job.key) && !full_value(text, "array_index").size)
        return job;
    if (job.state != JOB_QUEUED && job.state != JOB_HELD)
        job.start_time = time_value(text, "stime");
    job.awaits_person = record->state == 'H' &&
                        has_any(full_value(text, "Hold_Types"), (const char *const[]){"u", "o", "p", NULL});
    if (job.state == JOB_ENDED)
        add_outcome(text, &job);
    return job;
}

static void list_record(RecordSink *sink, const Record *record)
{
    Lister *lister = (Lister *)sink;
    lister->finished_count += record->state == 'F';
    /* An array's own exit status says nothing of its subjobs, which are listed too. */
    if (job_is_array(record->id.key) || !record->state || (lister->only_ended && !has_ended(record)))
        return;
    JobInfo job = describe(record);
    Buffer hosts = {0};
    pbs_list_hosts(full_value(record->bytes, "exec_host"), &hosts);
    job.hosts = buffer_bytes(&hosts);
    lister->jobs->job(lister->jobs, &job);
    buffer_release(&hosts);
}

static Verdict list_jobs(Reader *reader, Lister *lister)
{
    lister->sink.record = list_record;
    bool is_understood = read_full_records(reader, &lister->sink);
    return pbs_judge_query(reader_finish(reader), is_understood);
}

Verdict pbs_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    (void)invocation;
    Lister lister = {.jobs = sink};
    Verdict verdict = list_jobs(reader, &lister);
    if (verdict == VERDICT_DATA && lister.finished_count > PBS_MOST_FINISHED_IN_JOB_LIST)
        verdict = VERDICT_NEXT_VARIANT;
    return verdict == VERDICT_NEXT_VARIANT && variant != PBS_WITH_HISTORY ? VERDICT_DOUBTFUL : verdict;
}

Verdict pbs_read_outcomes(const Invocation *invocation, Reader *reader, JobSink *sink)
{
    (void)invocation;
    Verdict verdict = list_jobs(reader, &(Lister){.jobs = sink, .only_ended = true});
    /* Without history there is no record to be had. */
    return verdict == VERDICT_NEXT_VARIANT ? VERDICT_DATA : verdict;
}
