#include "proxy/cache/fetch/site_states.h"

#define PAUSE_AFTER_REFUSAL (500 * MILLISECOND)
#define PAUSE_IF_NOT_SHARED (5 * MINUTE)

typedef struct {
    ClusterTask base;
    SiteLink *link;
    SiteRequest request;
    SiteReply reply;
    Buffer body;
    bool has_answered;
} StatesTask;

static void release_entry(Entry *entry)
{
    buffer_release(&((SiteStatesEntry *)entry)->states);
}

SiteStatesEntry *site_states_entry(const Cluster *cluster)
{
    uint64_t id = bytes_hash(bytes_of("site states"), cluster->entry.id);
    Entry *entry = entry_table_get(cluster->fetcher->entries, id, sizeof(SiteStatesEntry));
    entry->release = release_entry;
    entry->keep_until = cluster->entry.keep_until;
    return (SiteStatesEntry *)entry;
}

static void work(Task *task)
{
    StatesTask *states = (StatesTask *)task;
    states->has_answered = site_ask(states->link, &task->requester.settings, SITE_STATES_PATH,
                                    &states->request, &states->reply, &states->body);
    task->verdict = VERDICT_DATA;
}

/* The service keeps ended jobs for an hour, so a live one that it lacks is newer than its list, or hidden. */
static bool has_every_own_job(const JobStates *known, const JobKeys *listed)
{
    for (size_t i = 0; i < known->count; i++) {
        const WatchedJob *job = &known->jobs[i];
        if (job->is_own && (job->live || !job->confirmed) && !keys_has(listed, job_family(job->key)))
            return false;
    }
    return true;
}

/* Changes count from when the service saw them, so that one listing after that serves all whose jobs moved.
 */
static bool merge(Cluster *cluster, Bytes content, Moment began, Moment changed)
{
    JobStates seen = {0};
    JobKeys listed = {0};
    for (JobInfo job = {0}; site_take_state(&content, &job.key, &job.state);) {
        job_states_observe(&seen, &job, changed, 0);
        keys_add(&listed, job_family(job.key));
    }
    keys_sort(&listed);
    bool is_whole = !seen.is_given_up && has_every_own_job(&cluster->states, &listed);
    Moment changed_before = cluster->states.changed;
    if (is_whole) {
        job_states_merge(&cluster->states, &seen, COVERS_OWN_JOBS, began, changed);
        cluster->states.changed = later_of(cluster->states.changed, changed);
    }
    if (cluster->states.changed != changed_before)
        job_news_announce(cluster->fetcher->news);
    job_states_release(&seen);
    keys_release(&listed);
    return is_whole;
}

static void finish(Task *task)
{
    const StatesTask *states = (StatesTask *)task;
    const SiteReply *reply = &states->reply;
    SiteStatesEntry *entry = (SiteStatesEntry *)task->entry;
    entry->asked = task->began;
    if (!states->has_answered)
        return;
    entry->gap = reply->gap;
    if (reply->outcome == SITE_GIVEN && reply->version != entry->version) {
        buffer_set(&entry->states, reply->content);
        entry->version = reply->version;
    }
    if (reply->outcome == SITE_GIVEN &&
        merge(states->base.cluster, buffer_bytes(&entry->states), reply->began, later_of(reply->changed, 1)))
        entry->confirmed = reply->began;
    else
        entry->paused_until =
            clock_now() + (reply->outcome == SITE_NOT_SHARED ? PAUSE_IF_NOT_SHARED : PAUSE_AFTER_REFUSAL);
}

static void release(Task *task)
{
    buffer_release(&((StatesTask *)task)->body);
}

void site_states_start(Cluster *cluster, const Requester *requester, SiteLink *link, Moment oldest,
                       bool waits)
{
    static const TaskKind KIND = {
        .size = sizeof(StatesTask), .work = work, .finish = finish, .release = release};
    SiteStatesEntry *entry = site_states_entry(cluster);
    StatesTask *task = (StatesTask *)cluster_add_task(cluster, &KIND, LANE_FILES, &entry->entry, requester);
    task->link = link;
    task->request = (SiteRequest){.oldest = oldest,
                                  .identity = cluster_of(requester->request->wire.environment),
                                  .known = entry->version,
                                  .waits = waits,
                                  .dialect = requester->request->dialect->name,
                                  .command = ""};
}
