#include "proxy/cache/follow_ups.h"

#include "proxy/cache/fetch/details.h"
#include "proxy/cache/fetch/history.h"
#include "proxy/cache/fetch/outcomes.h"
#include "store/jobs_details.h"

/* Counted from the query, so that a slow one delays only the first few requests. */
#define PATIENCE (1500 * MILLISECOND)
#define THOROUGH_PATIENCE (5 * SECOND)

typedef void Starter(Cluster *cluster, Entry *entry, const Requester *requester);

/* False if the query has just failed. */
static bool want(FollowUps *follow_ups, Entry *entry, Starter *start, Spending spending)
{
    Duration patience = follow_ups->is_thorough ? THOROUGH_PATIENCE : PATIENCE;
    if (!entry->task && entry_is_failing(entry, follow_ups->now))
        return false;
    entry->wanted_until = follow_ups->now + LONGEST_SLEEP + SECOND;
    follow_ups->requester->spending = spending;
    if (!entry->task)
        start(follow_ups->cluster, entry, follow_ups->requester);
    else if (spending == SPEND_NEED)
        queue_promote(entry->task, follow_ups->requester);
    if (entry->task)
        follow_ups->wait_until = later_of(follow_ups->wait_until, entry->task->queued + patience);
    return true;
}

Moment follow_up_outcomes(FollowUps *follow_ups, Moment after)
{
    Entry *entry = cluster_entry(follow_ups->cluster, "outcomes");
    SourceId source = follow_ups->cluster->entry.id;
    bool is_asked_for = entry->succeeded < after && store_seeks_outcomes(follow_ups->store, source, after);
    if (!is_asked_for && (entry->succeeded >= follow_ups->stamp ||
                          !store_has_outcomes_due(follow_ups->store, source, follow_ups->stamp)))
        return 0;
    return want(follow_ups, entry, outcomes_start, SPEND_NEED) ? 0 : entry->retry_at;
}

void follow_up_details(FollowUps *follow_ups, DetailsNeed least)
{
    if (!follow_ups->requester->request->dialect->details_command)
        return;
    DetailsNeed need = store_greatest_need(follow_ups->store, follow_ups->cluster->entry.id);
    Entry *entry = cluster_entry(follow_ups->cluster, "details");
    if (need == NEED_ASKED || (need >= least && entry->succeeded < follow_ups->stamp))
        want(follow_ups, entry, details_start, need == NEED_ASKED ? SPEND_NEED : SPEND_RENEWAL);
}

void follow_up_history(FollowUps *follow_ups)
{
    History history = store_history(follow_ups->store, follow_ups->cluster->entry.id);
    if (history_is_due(follow_ups->requester->request->dialect, &history))
        want(follow_ups, cluster_entry(follow_ups->cluster, "history"), history_start, SPEND_RENEWAL);
}
