#include "proxy/cache/fetch/cluster.h"

#define KEEP_CLUSTER HOUR
#define KEEP_MEASURE (10 * MINUTE)

void job_news_announce(JobNews *news)
{
    news->latest = clock_now();
    wait_list_wake(&news->waiting);
}

static void release(Entry *entry)
{
    Cluster *cluster = (Cluster *)entry;
    accounting_file_close(cluster->accounting);
    buffer_release(&cluster->job_list_failure);
    job_states_release(&cluster->states);
}

Cluster *cluster_for(const Fetcher *fetcher, const Request *request, Moment now)
{
    SourceId source = bytes_hash(bytes_of(request->dialect->name), request->cluster);
    Cluster *cluster = (Cluster *)entry_table_get(fetcher->entries, source, sizeof *cluster);
    if (!cluster->fetcher) {
        cluster->entry.release = release;
        cluster->fetcher = fetcher;
        cluster->id = request->cluster;
        cluster->accounting = accounting_file_open();
        cluster->savings = FIRST_SAVINGS;
    }
    cluster->entry.keep_until = now + KEEP_CLUSTER;
    if (now - cluster->tidied > KEEP_MEASURE) {
        cluster->tidied = now;
        job_states_forget_idle(&cluster->states, now);
    }
    return cluster;
}

Entry *cluster_entry(const Cluster *cluster, const char *name)
{
    return entry_table_get(cluster->fetcher->entries, bytes_hash(bytes_of(name), cluster->entry.id),
                           sizeof(Entry));
}

static const Invalidations *invalidations_of(const Cluster *cluster)
{
    return &cluster->fetcher->database->invalidations;
}

static bool is_recent(Moment when, Moment now)
{
    return when && now - when <= KEEP_MEASURE;
}

bool cluster_has_measure(const Measure *measure, Moment now)
{
    return is_recent(measure->when, now);
}

static Size size_now(const Cluster *cluster, const Measure *measure, Moment now)
{
    if (!cluster_has_measure(measure, now))
        return (Size){0, COUNT_UNKNOWN};
    size_t more = (size_t)(invalidations_of(cluster)->jobs_submitted - measure->jobs_submitted);
    Size size = measure->size;
    return (Size){size.expected + more, size.at_most == COUNT_UNKNOWN ? COUNT_UNKNOWN : size.at_most + more};
}

Sizes cluster_sizes(const Cluster *cluster, Moment now)
{
    Sizes sizes = {size_now(cluster, &cluster->own_jobs, now), size_now(cluster, &cluster->all_jobs, now),
                   is_recent(cluster->counted, now), is_recent(cluster->looked_large, now)};
    if (sizes.cluster.expected < sizes.own.expected)
        sizes.cluster.expected = sizes.own.expected;
    if (sizes.cluster.at_most < sizes.cluster.expected)
        sizes.cluster.at_most = sizes.cluster.expected;
    if (sizes.own.at_most > sizes.cluster.at_most)
        sizes.own.at_most = sizes.cluster.at_most;
    if (sizes.own.at_most < sizes.own.expected)
        sizes.own.at_most = sizes.own.expected;
    return sizes;
}

void cluster_measure(const Cluster *cluster, Measure *measure, Size size)
{
    *measure = (Measure){size, clock_now(), invalidations_of(cluster)->jobs_submitted};
}

JobActivity cluster_activity(const Cluster *cluster)
{
    return (JobActivity){cluster->states.changed, cluster->stirred, cluster->states.moved};
}

uint64_t cluster_changes(const Cluster *cluster)
{
    const Invalidations *invalidations = invalidations_of(cluster);
    return cluster->states.changes + invalidations->jobs_submitted + invalidations->jobs_changed;
}

/* Of the latest submit and not the highest, as the counter wraps round and can be reset. */
static uint64_t newest_number(const Cluster *cluster, Moment now)
{
    const Checkpoint *checkpoint = &invalidations_of(cluster)->checkpoint;
    bool is_of_shim = (uint64_t)checkpoint->newest_cluster == cluster->id &&
                      checkpoint->newest_submitted > cluster->newest_submitted;
    Moment when = is_of_shim ? checkpoint->newest_submitted : cluster->newest_submitted;
    if (now - when > LONGEST_MEMORY)
        return 0;
    return is_of_shim ? (uint64_t)checkpoint->newest_number : cluster->newest_number;
}

ClusterTask *cluster_add_task(Cluster *cluster, const TaskKind *kind, Lane lane, Entry *entry,
                              const Requester *requester)
{
    ClusterTask *task =
        (ClusterTask *)queue_add(cluster->fetcher->database->queue, kind, lane, entry, requester);
    task->task.pinned = &cluster->entry;
    cluster->entry.pins++;
    task->cluster = cluster;
    task->accounting = cluster->accounting;
    task->newest_number = newest_number(cluster, task->task.queued);
    return task;
}

Sighting cluster_task_sighting(const ClusterTask *task, bool is_by_id)
{
    return (Sighting){task->task.requester.request->cluster, task->task.began, clock_now(), is_by_id,
                      task->newest_number};
}

void cluster_task_charge(const ClusterTask *task, Tariff tariff, size_t ids)
{
    const Task *base = &task->task;
    unsigned commands = base->commands[REAL_OK] + base->commands[REAL_DOUBTFUL];
    if (!commands || base->lane != LANE_SERVER)
        return;
    if (task->is_cold_start) {
        base->entry->cold_start = base->began;
        return;
    }
    Sizes sizes = cluster_sizes(task->cluster, clock_now());
    task->cluster->savings -= cost_of(tariff, ids, &sizes) + (Cost)((commands - 1) * tariff.fixed);
}
