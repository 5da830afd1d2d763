#include "proxy/cache/consult.h"

#include "proxy/cache/fetch/site_answers.h"
#include "proxy/cache/fetch/site_states.h"

/* These count from the task, so that a frozen service delays only the first callers. */
#define PATIENCE (SITE_PATIENCE + 200 * MILLISECOND)
#define PATIENCE_IF_FRESH (100 * MILLISECOND)

static const ServiceWait NO_WAIT = {0};

static ServiceWait wait_for(Entry *entry, Duration patience, Moment now)
{
    Moment due = entry->task ? entry->task->queued + patience : 0;
    return now < due ? (ServiceWait){entry, due} : NO_WAIT;
}

static bool is_watched_by_service(const Reading *reading, Moment confirmed)
{
    const Call *call = &reading->request->call;
    for (size_t i = 0; i < call->operand_count; i++) {
        const WatchedJob *job = job_states_find(&reading->cluster->states, call->operands[i].job);
        if (job && job->confirmed < confirmed && (job->live || !job->confirmed))
            return false;
    }
    return !reading->cluster->states.is_given_up;
}

/* The service's states are as good as free, so they are asked for also where a watch would not pay. */
static bool may_be_outdated(const Found *found, const Candidate *best)
{
    const Call *call = &found->reading.request->call;
    bool shows_jobs = best->shows_live || (!call->operand_count && call->listing != LISTS_NO_JOBS);
    return best->miss == MISS_NONE && best->freshness <= UNCONFIRMED && shows_jobs && !call->reads_files &&
           found->reading.settings->watch;
}

static ServiceWait consult_states(SiteLink *link, const Found *found, Candidate *best)
{
    const Reading *reading = &found->reading;
    SiteStatesEntry *entry = site_states_entry(reading->cluster);
    Moment oldest = reading->arrived - later_of(entry->gap, reading->settings->watch);
    if (entry->confirmed >= oldest && entry->confirmed && is_watched_by_service(reading, entry->confirmed))
        best->freshness = FRESH;
    if (entry->confirmed >= oldest || (best->freshness == FRESH && best->stamp >= oldest))
        return NO_WAIT;
    bool is_fresh = best->freshness == FRESH;
    if (!entry->entry.task && entry->asked < reading->arrived && reading->now >= entry->paused_until &&
        site_may_ask(link, reading->now))
        site_states_start(reading->cluster, found->requester, link, oldest, !is_fresh);
    return wait_for(&entry->entry, is_fresh ? PATIENCE_IF_FRESH : PATIENCE, reading->now);
}

/* The freshness rule judges the answer once it is stored. This only spares fetching one that it would reject.
 */
static Moment oldest_of_use(const Reading *reading)
{
    const Cluster *cluster = reading->cluster;
    Terms terms = reading_terms(reading, NULL);
    Moment oldest = later_of(reading->arrived - terms.interval,
                             later_of(terms.marked.invalid_before, terms.marked.expired_before));
    if (reading->request->call.listing == LISTS_NO_JOBS)
        return oldest;
    return later_of(oldest, later_of(terms_latest_command(&terms), cluster->states.changed));
}

/* The check follows the user's own command, and nobody waits for it. */
static ServiceWait consult_answers(SiteLink *link, const Found *found)
{
    const Reading *reading = &found->reading;
    const Candidate *whole = &found->whole;
    bool is_own_and_new = whole->stamp > reading->arrived && whole->stamp == found->own->succeeded;
    bool is_needed =
        whole->freshness > UNCONFIRMED && !found->own->task && found->own->succeeded < reading->arrived;
    if (!is_own_and_new && !is_needed)
        return NO_WAIT;
    SiteAnswerEntry *entry = site_answer_entry(reading->cluster, reading->request, reading->now);
    bool is_trusted = site_trusts(&entry->trust, NULL, reading->now);
    bool may_ask =
        !entry->entry.task && reading->now >= entry->paused_until && site_may_ask(link, reading->now);
    if (may_ask && is_own_and_new && (!is_trusted || entry->needs_check) && entry->asked < whole->stamp)
        site_answer_start(reading->cluster, entry, found->requester, link, oldest_of_use(reading),
                          whole->stamp);
    else if (may_ask && is_needed && is_trusted && entry->asked < reading->arrived)
        site_answer_start(reading->cluster, entry, found->requester, link,
                          later_of(oldest_of_use(reading), whole->stamp + MILLISECOND), 0);
    return is_needed && is_trusted ? wait_for(&entry->entry, PATIENCE, reading->now) : NO_WAIT;
}

ServiceWait consult_service(SiteLink *link, uint64_t calls, Found *found)
{
    const Request *request = found->reading.request;
    if (request->call.cluster.size)
        return NO_WAIT;
    link->calls = calls;
    Candidate *best = found_best_to_change(found);
    ServiceWait wait = may_be_outdated(found, best) ? consult_states(link, found, best) : NO_WAIT;
    if (wait.entry || !found->own || found_is_for_job_list(found) || !site_may_share(request))
        return wait;
    return consult_answers(link, found);
}
