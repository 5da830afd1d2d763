#include "proxy/cache/fetch/outcomes.h"

#include "store/jobs_update.h"

#include <time.h>

typedef struct {
    ClusterTask base;
    JobSink sink;
    Invocation invocation;
    SourceId source;
    Intake *intake;
} Outcomes;

Entry *outcomes_entry(const Cluster *cluster)
{
    return cluster_entry(cluster, "outcomes");
}

/* Accounting tells of anybody's job. */
static void take_outcome(JobSink *sink, const JobInfo *job)
{
    Outcomes *outcomes = OWNER_OF(sink, Outcomes, sink);
    if (!job->user.size || !outcomes->invocation.user || bytes_is(job->user, outcomes->invocation.user))
        intake_add(outcomes->intake, job);
}

static Verdict read_outcomes(Reader *reader, void *context)
{
    Outcomes *outcomes = context;
    const Dialect *dialect = outcomes->base.task.requester.request->dialect;
    return dialect->read_outcomes(&outcomes->invocation, reader, &outcomes->sink);
}

static void empty_intake(Outcomes *outcomes)
{
    intake_close(outcomes->intake);
    outcomes->intake = intake_open(outcomes->base.task.tools->runtime->path);
}

/* Cuts `keys` down to those that one command takes. */
static Verdict ask_about(Outcomes *outcomes, JobKeys *keys)
{
    Task *task = &outcomes->base.task;
    const Dialect *dialect = task->requester.request->dialect;
    empty_intake(outcomes);
    if (!dialect->outcome_command)
        return VERDICT_DATA;
    Command command = {0};
    keys->count =
        dialect->outcome_command(&outcomes->invocation, NULL, 0, keys->items, keys->count, &command);
    CommandRun run = {.command = &command, .read = read_outcomes, .context = outcomes};
    Verdict verdict;
    do {
        verdict = accounting_file_run(outcomes->base.accounting, task, run, keys);
        if (verdict != VERDICT_DATA)
            empty_intake(outcomes);
    } while (command_retries(task, verdict));
    command_release(&command);
    /* Accounting that is absent or unreadable has no record, and asking again at once would not help. */
    return verdict == VERDICT_FAILED || verdict == VERDICT_PASSING ? VERDICT_FAILED : VERDICT_DATA;
}

static bool publish(Outcomes *outcomes, const JobKeys *asked)
{
    Task *task = &outcomes->base.task;
    JobsUpdate update = {outcomes->source, task->began, time(NULL), task->requester.settings.keep_ended};
    task_begin_writing(task);
    store_publish_outcomes(task->store, &update, outcomes->intake, asked);
    return task_end_transaction(task);
}

static void prepare(Task *task)
{
    Outcomes *outcomes = (Outcomes *)task;
    const Cluster *cluster = outcomes->base.cluster;
    outcomes->sink.job = take_outcome;
    outcomes->source = cluster->entry.id;
    outcomes->invocation = request_bare_invocation(task->requester.request);
    if (cluster->fetcher->lists_all_users)
        outcomes->invocation.user = NULL;
}

static void work(Task *task)
{
    Outcomes *outcomes = (Outcomes *)task;
    JobKeys sought = {0};
    store_begin_reading(task->store);
    store_sought_jobs(task->store, outcomes->source, &sought);
    bool well = task_end_transaction(task);
    for (size_t done = 0; well && done < sought.count;) {
        JobKeys part = {sought.items + done, sought.count - done, 0};
        well = ask_about(outcomes, &part) == VERDICT_DATA && part.count && publish(outcomes, &part);
        done += part.count;
    }
    intake_close(outcomes->intake);
    keys_release(&sought);
    task->verdict = well ? VERDICT_DATA : VERDICT_FAILED;
}

static void finish(Task *task)
{
    job_news_announce(((Outcomes *)task)->base.cluster->fetcher->news);
}

static Lane lane_of(const Request *request)
{
    if (!request->dialect->outcome_command)
        return LANE_STORE;
    Invocation invocation = request_bare_invocation(request);
    Command command = {0};
    request->dialect->outcome_command(&invocation, NULL, 0, &(JobKey){job_plain(1)}, 1, &command);
    Lane lane = command.reads_files ? LANE_READER : LANE_SERVER;
    command_release(&command);
    return lane;
}

void outcomes_start(Cluster *cluster, const Requester *requester)
{
    static const TaskKind KIND = {.size = sizeof(Outcomes),
                                  .uses_store = true,
                                  .is_shared = true,
                                  .prepare = prepare,
                                  .work = work,
                                  .finish = finish};
    cluster_add_task(cluster, &KIND, lane_of(requester->request), outcomes_entry(cluster), requester);
}
