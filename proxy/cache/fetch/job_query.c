#include "proxy/cache/fetch/job_query.h"

#include <time.h>

/* Accounting tells of anybody's job. */
static void take_job(JobSink *sink, const JobInfo *job)
{
    JobQuery *query = OWNER_OF(sink, JobQuery, sink);
    if (!job->user.size || !query->invocation.user || bytes_is(job->user, query->invocation.user))
        job_diff_add(query->diff, job);
}

void job_query_prepare(Task *task)
{
    JobQuery *query = (JobQuery *)task;
    const Cluster *cluster = query->base.cluster;
    query->sink.job = take_job;
    query->dialect = task->requester.request->dialect;
    query->source = cluster->entry.id;
    query->invocation = request_bare_invocation(task->requester.request);
    if (cluster->fetcher->lists_all_users)
        query->invocation.user = NULL;
}

void job_query_finish(Task *task)
{
    job_news_announce(((JobQuery *)task)->base.cluster->fetcher->news);
}

Lane job_query_lane(const Request *request, BulkBuilder *build)
{
    if (!build)
        return LANE_STORE;
    Invocation invocation = request_bare_invocation(request);
    Command command = {0};
    build(&invocation, NULL, 0, &(JobKey){job_plain(1)}, 1, &command);
    Lane lane = command.reads_files ? LANE_READER : LANE_SERVER;
    command_release(&command);
    return lane;
}

JobsUpdate job_query_update(const JobQuery *query)
{
    const Task *task = &query->base.task;
    return (JobsUpdate){.source = query->source,
                        .began = task->began,
                        .time = time(NULL),
                        .keep_ended = task->requester.settings.keep_ended};
}

static Verdict read_jobs(Reader *reader, void *context)
{
    JobQuery *query = context;
    return query->read(&query->invocation, reader, &query->sink);
}

static void empty_diff(JobQuery *query)
{
    job_diff_close(query->diff);
    query->diff = job_diff_open(query->base.task.tools->runtime->path);
}

static Verdict run_command(JobQuery *query, const Command *command, const JobKeys *keys)
{
    Task *task = &query->base.task;
    CommandRun run = {.command = command, .read = read_jobs, .context = query};
    Verdict verdict;
    do {
        empty_diff(query);
        verdict = accounting_file_run(query->base.accounting, task, run, keys);
    } while (command_retries(task, verdict));
    return verdict;
}

static Verdict conclude(JobQuery *query, Verdict verdict, const JobKeys *keys, JobsPublisher *publish)
{
    Task *task = &query->base.task;
    if (verdict != VERDICT_DATA)
        empty_diff(query);
    bool well = verdict != VERDICT_FAILED && verdict != VERDICT_PASSING;
    if (well) {
        JobsUpdate update = job_query_update(query);
        update.was_understood = verdict == VERDICT_DATA;
        update.records_every_start = query->dialect->accounting_file;
        task_begin_writing(task);
        publish(task->store, &update, query->diff, keys);
        well = task_end_transaction(task);
    }
    job_diff_close(query->diff);
    query->diff = NULL;
    return !well ? VERDICT_FAILED : verdict == VERDICT_DATA ? VERDICT_DATA : VERDICT_DOUBTFUL;
}

Verdict job_query_run(JobQuery *query, const Command *command, JobsReader *read, JobsPublisher *publish)
{
    query->read = read;
    const JobKeys none = {0};
    return conclude(query, run_command(query, command, &none), &none, publish);
}

/* Cuts `keys` down to those that one command takes. A site's wrapper may take only the plainer variant. */
static Verdict run_for_first(JobQuery *query, BulkBuilder *build, JobKeys *keys)
{
    Verdict verdict = VERDICT_NEXT_VARIANT;
    for (unsigned variant = 0; build && verdict == VERDICT_NEXT_VARIANT && variant < 2; variant++) {
        Command command = {0};
        keys->count = build(&query->invocation, NULL, variant, keys->items, keys->count, &command);
        verdict = keys->count ? run_command(query, &command, keys) : VERDICT_FAILED;
        command_release(&command);
    }
    return verdict;
}

Verdict job_query_run_for(JobQuery *query, BulkBuilder *build, const JobKeys *keys, JobsReader *read,
                          JobsPublisher *publish)
{
    query->read = read;
    Verdict worst = VERDICT_DATA;
    for (size_t done = 0; done < keys->count && worst != VERDICT_FAILED;) {
        JobKeys part = {keys->items + done, keys->count - done, 0};
        Verdict verdict = run_for_first(query, build, &part);
        verdict = conclude(query, verdict, &part, publish);
        worst = verdict == VERDICT_DATA ? worst : verdict;
        done += part.count;
    }
    return worst;
}
