/* The job list, which is also the watch: `qstat -j` shows no state. */
#include "proxy/dialects/sge/rows.h"

/* Each asks less than the one before, for products and site wrappers that refuse an option. */
enum { WITH_ENDED_JOBS, WITH_REQUESTS, PLAIN_XML, PLAIN_TEXT };

/* Waiting tasks are left grouped, which costs a line for an array of any size. */
void sge_job_list_command(const Invocation *invocation, unsigned variant, Command *command)
{
    const char *with_ended = sge_retains_jobs(invocation) ? "prsf" : "prsz";
    Words *args = &command->args;
    command->program = "qstat";
    if (variant <= PLAIN_XML)
        words_add(args, "-xml");
    words_add(args, "-u");
    words_add(args, invocation->user ? invocation->user : "*");
    if (variant <= WITH_REQUESTS || sge_has_default(invocation, "-s")) {
        words_add(args, "-s");
        words_add(args, variant == WITH_ENDED_JOBS ? with_ended : "prs");
    }
    if (variant <= WITH_REQUESTS)
        words_add(args, "-r");
    sge_undo_defaults(invocation, args);
    words_add(&command->environment, "TZ=UTC0");
}

/* A job in error (`Eqw`) waits for somebody to clear it, as a held one does. */
static JobState state_of(const Buffer *native)
{
    const char *letters = buffer_text(native);
    if (sge_state_has_ended(buffer_bytes(native)))
        return JOB_ENDED;
    if (strpbrk(letters, "sST"))
        return JOB_SUSPENDED;
    if (strpbrk(letters, "rt"))
        return JOB_RUNNING;
    return strpbrk(letters, "hE") ? JOB_HELD : JOB_QUEUED;
}

static JobInfo job_of(const SgeRow *row)
{
    JobInfo job = {.name = buffer_bytes(&row->name),
                   .user = buffer_bytes(&row->owner),
                   .native_state = buffer_bytes(&row->state),
                   .hosts = buffer_bytes(&row->queue),
                   .state = state_of(&row->state),
                   .submit_time = row->submit_time,
                   .start_time = row->start_time,
                   .resources = sge_resources(&row->requests, buffer_bytes(&row->slots))};
    bytes_take_field(&job.hosts, '@', &job.queue);
    job.stuck = job.state == JOB_HELD && bytes_has(job.native_state, "E");
    /* A job that waits for another shows as held too. */
    job.awaits_person = job.stuck || (job.state == JOB_HELD && row->has_requests && !row->has_predecessor);
    return job;
}

typedef struct {
    JobSink *sink;
    Bytes user; /* empty for everybody */
    JobKeys live;
    size_t sorted_count;
} Lister;

/* A wrapper may add `-u '*'`. Text tables cut the owner's name short. */
static bool is_mine(Bytes owner, Bytes user)
{
    enum { OWNER_COLUMNS = 12 };
    return !owner.size || bytes_equal(owner, user) || bytes_equal(owner, bytes_head(user, OWNER_COLUMNS));
}

/* Ended jobs are listed last. One whose id is in use again must not replace the new job. */
static void report_job(Lister *lister, JobKey key, const JobInfo *job)
{
    if (job->state != JOB_ENDED) {
        keys_add(&lister->live, key);
    } else if (lister->sorted_count != lister->live.count) {
        keys_sort(&lister->live);
        lister->sorted_count = lister->live.count;
    }
    if (job->state != JOB_ENDED || !keys_has(&lister->live, key))
        sge_report(lister->sink, key, *job);
}

static void report_row(const SgeRow *row, void *context)
{
    Lister *lister = context;
    JobInfo job = job_of(row);
    if (lister->user.size && !is_mine(job.user, lister->user))
        return;
    job.user = lister->user.size ? lister->user : job.user;
    if (!row->tasks.size)
        report_job(lister, job_plain(row->number), &job);
    SgeTasks tasks = {.rest = buffer_bytes(&row->tasks)};
    for (uint64_t task; sge_next_task(&tasks, &task);)
        report_job(lister, job_task(row->number, task), &job);
}

/* With no jobs, the text table has no heading either. */
static Verdict judge_without_table(Ending ending, unsigned variant, bool silent)
{
    Verdict verdict = sge_verdict_despite_notices(ending);
    if (verdict == VERDICT_DATA && silent)
        return variant == PLAIN_TEXT ? VERDICT_DATA : VERDICT_FAILED;
    if (verdict != VERDICT_DATA && verdict != VERDICT_DOUBTFUL)
        return verdict;
    return variant < PLAIN_TEXT ? VERDICT_NEXT_VARIANT : VERDICT_DOUBTFUL;
}

Verdict sge_read_job_list(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink)
{
    Lister lister = {.sink = sink, .user = bytes_of(invocation->user)};
    bool silent = sge_is_silent(reader);
    if (!sge_skip_notices(reader, "<?xml", invocation->user ? "job-ID" : "<?xml"))
        return judge_without_table(reader_finish(reader), variant, silent);
    Verdict content = sge_starts_xml(reader) ? sge_read_xml_rows(reader, report_row, &lister)
                                             : sge_read_text_rows(reader, report_row, &lister);
    keys_release(&lister.live);
    Verdict ending = sge_verdict_despite_notices(reader_finish(reader));
    /* No value of -qs selects every queue. */
    if (content == VERDICT_DATA && sge_has_default(invocation, "-qs"))
        content = VERDICT_DOUBTFUL;
    return ending == VERDICT_DATA || content == VERDICT_FAILED ? content : ending;
}
