#include "proxy/cache/fetch/watch.h"

#include "common/limits.h"

#include <time.h>

typedef struct {
    ClusterTask base;
    JobSink sink;
    Invocation invocation;
    unsigned variant;
    JobKeys named;
    JobKeys own;
    JobStates seen;
} Watch;

static void prepare(Task *task)
{
    Watch *watch = (Watch *)task;
    const JobStates *states = &watch->base.cluster->states;
    watch->variant = watch->base.cluster->watch_variant;
    for (size_t i = 0; i < states->count; i++)
        if (states->jobs[i].live || states->jobs[i].is_denied || !states->jobs[i].confirmed)
            keys_add(&watch->named, states->jobs[i].key);
}

static void take_job(JobSink *sink, const JobInfo *job)
{
    Watch *watch = OWNER_OF(sink, Watch, sink);
    if (job->key != JOB_NONE && job_states_find(&watch->seen, job->key))
        job_states_observe(&watch->seen, job, clock_now(), time(NULL));
}

static Verdict read_states(Reader *reader, void *context)
{
    Watch *watch = context;
    const Dialect *dialect = watch->base.task.requester.request->dialect;
    return dialect->read_watch(&watch->invocation, watch->variant, reader, &watch->sink);
}

/* Each job counts as denied until the output shows it. Returns the keys, sorted. */
static JobKeys begin_findings(Watch *watch)
{
    JobStates *seen = &watch->seen;
    job_states_release(seen);
    for (size_t i = 0; i < watch->own.count; i++)
        job_states_ask(seen, watch->own.items[i], true, 0);
    for (size_t i = 0; i < watch->named.count; i++)
        job_states_ask(seen, watch->named.items[i], false, 0);
    JobKeys keys = {0};
    for (size_t i = 0; i < seen->count; i++) {
        seen->jobs[i].is_denied = true;
        keys_add(&keys, seen->jobs[i].key);
    }
    keys_sort(&keys);
    return keys;
}

static Verdict ask_about_all(Watch *watch)
{
    Task *task = &watch->base.task;
    JobKeys keys = begin_findings(watch);
    Verdict verdict = VERDICT_DATA;
    for (size_t done = 0; done < keys.count && verdict == VERDICT_DATA;) {
        Command command = {0};
        size_t taken = task->requester.request->dialect->watch_command(
            &watch->invocation, NULL, watch->variant, keys.items + done, keys.count - done, &command);
        CommandRun run = {.command = &command, .read = read_states, .context = watch};
        verdict = taken ? command_run(task, &run) : VERDICT_DOUBTFUL;
        command_release(&command);
        done += taken;
    }
    keys_release(&keys);
    return verdict;
}

static void work(Task *task)
{
    Watch *watch = (Watch *)task;
    watch->sink.job = take_job;
    watch->invocation = request_bare_invocation(task->requester.request);
    store_begin_reading(task->store);
    store_own_live_jobs(task->store, task->requester.request->cluster, LIMIT_JOBS_PER_VIEW, &watch->own);
    if (!task_end_transaction(task))
        return;
    Verdict verdict;
    do
        verdict = ask_about_all(watch);
    while (command_retries_variant(task, verdict, &watch->variant));
    task->verdict = verdict == VERDICT_NEXT_VARIANT ? VERDICT_DOUBTFUL : verdict;
}

static void finish(Task *task)
{
    Watch *watch = (Watch *)task;
    Cluster *cluster = watch->base.cluster;
    cluster->watch_variant = task->verdict == VERDICT_DOUBTFUL ? 0 : watch->variant;
    cluster_task_charge(&watch->base, watch_tariff(cluster, task->requester.request), watch->seen.count);
    if (task->verdict != VERDICT_DATA)
        return;
    job_states_merge(&cluster->states, &watch->seen, COVERS_ASKED, task->began, clock_now());
    job_news_announce(cluster->fetcher->news);
}

static void release(Task *task)
{
    Watch *watch = (Watch *)task;
    keys_release(&watch->named);
    keys_release(&watch->own);
    job_states_release(&watch->seen);
}

Tariff watch_tariff(const Cluster *cluster, const Request *request)
{
    if (!cluster->watch_variant || !request->dialect->plainer_watch_loads_all)
        return request_tariff(request, QUERY_WATCH);
    Tariff listing = request_tariff(request, QUERY_JOB_LIST);
    return (Tariff){listing.fixed, listing.per_job, SCOPE_CLUSTER};
}

void watch_start(Cluster *cluster, const Requester *requester)
{
    static const TaskKind KIND = {.size = sizeof(Watch),
                                  .uses_store = true,
                                  .is_refresh = true,
                                  .is_shared = true,
                                  .prepare = prepare,
                                  .work = work,
                                  .finish = finish,
                                  .release = release};
    cluster_add_task(cluster, &KIND, LANE_SERVER, &cluster->watch, requester);
}
