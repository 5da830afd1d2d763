#include "proxy/cache/fetch/count.h"

typedef struct {
    ClusterTask base;
    Invocation invocation;
    JobCounts counts;
    size_t known_own;
} Count;

static Verdict read_counts(Reader *reader, void *context)
{
    Count *count = context;
    return count->base.task.requester.request->dialect->read_counts(&count->invocation, reader,
                                                                    &count->counts);
}

static void work(Task *task)
{
    static const JobCounts UNKNOWN = {COUNT_UNKNOWN, COUNT_UNKNOWN};
    Count *count = (Count *)task;
    const Request *request = task->requester.request;
    JobKeys known = {0};
    store_begin_reading(task->store);
    store_own_live_jobs(task->store, request->cluster, MOST_WATCHED_JOBS, &known);
    task_end_transaction(task);
    for (size_t i = 0; i < known.count; i++)
        count->known_own += !job_is_task(known.items[i]);
    keys_release(&known);

    count->counts = UNKNOWN;
    task->verdict = VERDICT_DATA;
    if (!request->dialect->count_command)
        return;
    Command command = {0};
    count->invocation = request_bare_invocation(request);
    request->dialect->count_command(&count->invocation, &command);
    if (command_run(task, &(CommandRun){.command = &command, .read = read_counts, .context = count}) !=
        VERDICT_DATA)
        count->counts = UNKNOWN;
    command_release(&command);
}

static void finish(Task *task)
{
    const Count *count = (Count *)task;
    Cluster *cluster = count->base.cluster;
    JobCounts counts = count->counts;
    if (task->lane == LANE_SERVER)
        cluster->savings -= (Cost)request_tariff(task->requester.request, QUERY_JOB_LIST).fixed;
    cluster->counted = task->began;
    /* A size that a query has shown lately is better than a bound. A cluster's changes slowly. */
    if (!cluster_has_measure(&cluster->own_jobs, task->began))
        cluster_measure(cluster, &cluster->own_jobs, (Size){count->known_own, counts.own});
    size_t former = cluster->all_jobs.size.expected;
    if (!cluster_has_measure(&cluster->all_jobs, task->began))
        cluster_measure(cluster, &cluster->all_jobs,
                        (Size){former < counts.cluster && (former || counts.cluster == COUNT_UNKNOWN)
                                   ? former
                                   : counts.cluster,
                               counts.cluster});
}

void count_start(Cluster *cluster, const Requester *requester)
{
    static const TaskKind KIND = {
        .size = sizeof(Count), .uses_store = true, .is_shared = true, .work = work, .finish = finish};
    Lane lane = requester->request->dialect->count_command ? LANE_SERVER : LANE_STORE;
    cluster_add_task(cluster, &KIND, lane, &cluster->entry, requester);
}
