#include "proxy/cache/fetch/job_list.h"

#include "common/limits.h"
#include "store/jobs_outcomes.h"
#include "store/jobs_update.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* What one run of the command has shown. */
typedef struct {
    JobDiff *diff;
    JobKeys live;
    JobKeys ended;
    JobStates states;
    size_t records; /* the server's, which keeps an array's waiting tasks in one */
    JobKey previous;
    JobKey newest;
    int64_t newest_submit_time;
} Listed;

typedef struct {
    ClusterTask base;
    JobSink sink;
    Invocation invocation;
    SourceId source;
    unsigned variant;
    Moment now;
    int64_t time; /* the same, in seconds since the epoch */
    Listed listed;
} JobList;

static bool is_too_long(const Listed *listed)
{
    return listed->live.count + listed->ended.count > LIMIT_JOBS_PER_VIEW;
}

static void take_job(JobSink *sink, const JobInfo *job)
{
    JobList *list = OWNER_OF(sink, JobList, sink);
    Listed *listed = &list->listed;
    if (job->key == JOB_NONE || is_too_long(listed))
        return;
    keys_add(job_state_is_final(job->state) ? &listed->ended : &listed->live, job->key);
    job_diff_add(listed->diff, job);
    if (list->invocation.user)
        job_states_observe(&listed->states, job, list->now, list->time);
    bool waits = job->state == JOB_QUEUED || job->state == JOB_HELD;
    listed->records += !listed->records || !waits || job_family(job->key) != job_family(listed->previous);
    listed->previous = job->key;
    if (job->submit_time > listed->newest_submit_time ||
        (job->submit_time && job->submit_time == listed->newest_submit_time && job->key > listed->newest)) {
        listed->newest = job->key;
        listed->newest_submit_time = job->submit_time;
    }
}

static Verdict read_jobs(Reader *reader, void *context)
{
    JobList *list = context;
    const Dialect *dialect = list->base.task.requester.request->dialect;
    list->now = clock_now();
    list->time = time(NULL);
    Verdict verdict = dialect->read_job_list(&list->invocation, list->variant, reader, &list->sink);
    return is_too_long(&list->listed) ? VERDICT_DOUBTFUL : verdict;
}

static void forget_jobs(Task *task)
{
    Listed *listed = &((JobList *)task)->listed;
    job_diff_close(listed->diff);
    keys_release(&listed->live);
    keys_release(&listed->ended);
    job_states_release(&listed->states);
    *listed = (Listed){0};
}

static Verdict run_once(JobList *list)
{
    Task *task = &list->base.task;
    forget_jobs(task);
    list->listed.diff = job_diff_open(task->tools->runtime->path);
    store_begin_reading(task->store);
    job_diff_recall(list->listed.diff, task->store, list->source);
    if (!task_end_transaction(task))
        return VERDICT_FAILED;
    Command command = {0};
    task->requester.request->dialect->job_list_command(&list->invocation, list->variant, &command);
    Verdict verdict =
        command_run(task, &(CommandRun){.command = &command, .read = read_jobs, .context = list});
    command_release(&command);
    return verdict;
}

/* A job that a shim submitted or showed may come and go between two lists. */
static void seek_unlisted_jobs(const JobList *list, const JobsUpdate *update, uint64_t cluster)
{
    const Task *task = &list->base.task;
    /* The name is part of the store's format. */
    char name[sizeof "roster offers 0123456789abcdef"];
    snprintf(name, sizeof name, "roster offers %" PRIx64, list->source);
    JobKeys offered = {0};
    Moment since = store_value(task->store, name);
    store_set_value(task->store, name, store_offered_jobs(task->store, cluster, since, &offered, &offered));
    for (size_t i = 0; i < offered.count; i++) {
        JobKey key = offered.items[i];
        if (keys_has(&list->listed.live, key) || keys_has(&list->listed.ended, key))
            continue;
        Moment submitted = store_facts(task->store, cluster, key).submitted;
        if (submitted > since)
            store_seek_submitted(task->store, update, key,
                                 update->time - 1 - (clock_now() - submitted) / SECOND);
        else
            store_seek_outcome(task->store, list->source, key, task->began);
    }
    keys_release(&offered);
}

static bool publish(JobList *list)
{
    Task *task = &list->base.task;
    Listed *listed = &list->listed;
    Sighting sighting = cluster_task_sighting(&list->base, false);
    JobsUpdate update = {.source = list->source,
                         .began = task->began,
                         .time = time(NULL),
                         .keep_ended = task->requester.settings.keep_ended};
    keys_sort(&listed->live);
    keys_sort(&listed->ended);
    task_begin_writing(task);
    store_publish_job_list(task->store, &update, listed->diff);
    job_diff_close(listed->diff);
    listed->diff = NULL;
    if (list->invocation.user) {
        seek_unlisted_jobs(list, &update, sighting.cluster);
        store_note_listing(task->store, &sighting, &(ListedJobs){&listed->live, &listed->ended, true, true});
    }
    return task_end_transaction(task);
}

static void prepare(Task *task)
{
    JobList *list = (JobList *)task;
    const Cluster *cluster = list->base.cluster;
    list->sink.job = take_job;
    list->source = cluster->entry.id;
    list->variant = cluster->job_list_variant;
    list->invocation = request_bare_invocation(task->requester.request);
    if (cluster->fetcher->lists_all_users)
        list->invocation.user = NULL;
}

static void work(Task *task)
{
    JobList *list = (JobList *)task;
    Verdict verdict;
    do
        verdict = run_once(list);
    while (command_retries_variant(task, verdict, &list->variant));
    if (verdict == VERDICT_DATA && !publish(list))
        verdict = VERDICT_FAILED;
    task->verdict = verdict == VERDICT_NEXT_VARIANT ? VERDICT_DOUBTFUL : verdict;
}

static void note_findings(const JobList *list)
{
    Cluster *cluster = list->base.cluster;
    const Listed *listed = &list->listed;
    Moment changed_before = cluster->states.changed;
    if (list->invocation.user)
        job_states_merge(&cluster->states, &listed->states, COVERS_OWN_JOBS, list->base.task.began,
                         clock_now());
    if (cluster->states.changed != changed_before || changed_before < list->base.task.began)
        cluster->job_list_changes = cluster->states.changed;
    cluster_measure(cluster, &cluster->own_jobs, (Size){listed->records, listed->records});
    if (listed->newest_submit_time) {
        cluster->newest_number = job_number(listed->newest);
        cluster->newest_submitted = list->now - later_of(list->time - listed->newest_submit_time, 0) * SECOND;
    }
}

static void finish(Task *task)
{
    JobList *list = (JobList *)task;
    Cluster *cluster = list->base.cluster;
    cluster->job_list_variant = task->verdict == VERDICT_DOUBTFUL ? 0 : list->variant;
    buffer_resize(&cluster->job_list_failure, 0);
    if (task->verdict == VERDICT_DATA)
        note_findings(list);
    else if (task->latest.line.size)
        task_describe_failure(task, &cluster->job_list_failure);
    cluster_task_charge(&list->base, request_tariff(task->requester.request, QUERY_JOB_LIST), 0);
    job_news_announce(cluster->fetcher->news);
}

void job_list_start(Cluster *cluster, const Requester *requester, bool is_cold_start)
{
    static const TaskKind KIND = {.size = sizeof(JobList),
                                  .uses_store = true,
                                  .is_refresh = true,
                                  .is_shared = true,
                                  .prepare = prepare,
                                  .work = work,
                                  .finish = finish,
                                  .release = forget_jobs};
    cluster_add_task(cluster, &KIND, LANE_SERVER, &cluster->job_list, requester)->is_cold_start =
        is_cold_start;
}
