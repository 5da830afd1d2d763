/* What the event loop knows of one scheduler on one cluster, across all formats. */
#ifndef QSHIELD_CACHE_CLUSTER_H
#define QSHIELD_CACHE_CLUSTER_H

#include "proxy/cache/model/job_states.h"
#include "proxy/cache/model/recent_ids.h"
#include "proxy/cache/state/accounting_file.h"
#include "proxy/cache/state/trim.h"
#include "store/jobs.h"

/* Its waiters wake whenever the stored jobs may have changed. {0} is valid. */
typedef struct {
    WaitList waiting;
    Moment latest;
} JobNews;

void job_news_announce(JobNews *news);

/* The parts of the cache that every cluster's tasks use. */
typedef struct {
    Database *database;
    EntryTable *entries;
    Trimmer *trimmer;
    JobNews *news;
    RecentIds *recent_ids;
    bool lists_all_users;
} Fetcher;

/* A size as it was when it was learned. */
typedef struct {
    Size size;
    Moment when;
    uint64_t jobs_submitted;
} Measure;

typedef struct {
    Entry entry; /* its task counts the jobs; its id is the cluster's SourceId */
    const Fetcher *fetcher;
    uint64_t id; /* as in a Request */
    AccountingFile *accounting;

    Entry job_list;
    unsigned job_list_variant;
    Buffer job_list_failure; /* printable */
    Moment job_list_changes; /* the states' `changed`, as the latest job list left it */
    Entry watch;
    unsigned watch_variant;
    JobStates states;
    Moment tidied;  /* the states, where no watch runs to do that */
    Moment stirred; /* a query other than a watch last showed a job changed */

    Cost savings;
    Tally watch_saves;
    Cost called_since_watch; /* what the calls would have cost: a watch has to be earned too */
    Measure own_jobs;
    Measure all_jobs;
    Moment counted;
    Moment looked_large;    /* to a guess, or 0 */
    uint64_t newest_number; /* of the job that was submitted last, as far as a job list told */
    Moment newest_submitted;
} Cluster;

/* `request` must have a dialect. The cluster lasts until the event loop next sleeps, or while it has a task.
 */
Cluster *cluster_for(const Fetcher *fetcher, const Request *request, Moment now)
    __attribute__((returns_nonnull));
/* One more entry of the cluster, such as "outcomes". */
Entry *cluster_entry(const Cluster *cluster, const char *name) __attribute__((returns_nonnull));

Sizes cluster_sizes(const Cluster *cluster, Moment now);
bool cluster_has_measure(const Measure *measure, Moment now);
/* `measure` is one of the cluster's two. */
void cluster_measure(const Cluster *cluster, Measure *measure, Size size);
JobActivity cluster_activity(const Cluster *cluster);
/* Grows by one for each job that is known to have been submitted or to have changed. */
uint64_t cluster_changes(const Cluster *cluster);

/* The start of every task that is about a cluster. A worker may read only these members of the cluster. */
typedef struct {
    Task task;
    Cluster *cluster;
    AccountingFile *accounting;
    uint64_t newest_number;
    bool is_cold_start;
} ClusterTask;

ClusterTask *cluster_add_task(Cluster *cluster, const TaskKind *kind, Lane lane, Entry *entry,
                              const Requester *requester) __attribute__((returns_nonnull));
/* For its work, once the command has ended. */
Sighting cluster_task_sighting(const ClusterTask *task, bool is_by_id);
/* For its finish: takes what its commands cost from the savings. `ids` is how many jobs they showed. */
void cluster_task_charge(const ClusterTask *task, Tariff tariff, size_t ids);

#endif
