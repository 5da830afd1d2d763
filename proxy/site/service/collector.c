#include "proxy/site/service/collector.h"

#include "common/log.h"
#include "store/events.h"

enum { PERIODS_PER_QUERY = 20 };
#define USUAL_PERIOD (2 * SECOND)
/* A list that has not come by then counts as failed, so that another host may try. */
#define LONGEST_ROUND (20 * SECOND)
/* For timers, and the way from the store to the table. */
#define SLACK (100 * MILLISECOND)

static void wake(Waiter *waiter)
{
    OWNER_OF(waiter, Collector, waiter)->is_woken = true;
}

void collector_open(Collector *collector, const CollectorSetup *setup)
{
    *collector = (Collector){.setup = *setup, .waiter = {.wake = wake}, .cursor = -1};
}

/* The median, as one stall says nothing of the next query. */
static Duration usual_timing(const Collector *collector)
{
    const Duration *took = collector->timings;
    return later_of(earlier_of(took[0], took[1]), earlier_of(later_of(took[0], took[1]), took[2]));
}

Duration collector_period(const Collector *collector)
{
    const Settings *site = collector->setup.site;
    Duration least = site->watch ? site->watch : later_of(site->interval, USUAL_PERIOD);
    return later_of(least, PERIODS_PER_QUERY * usual_timing(collector));
}

static bool note_job(void *diff, const JobInfo *job)
{
    state_diff_set(diff, job->user, job->key, job->state);
    return true;
}

static bool note_event(void *context, const Event *event)
{
    Collector *collector = context;
    collector->needs_all = event->kind == EVENT_RESET;
    if (event->source != collector->source || event->kind == EVENT_DETAILS)
        return !collector->needs_all;
    if (event->kind == EVENT_REMOVED)
        state_diff_remove(&collector->diff, event->job.user, event->job.key);
    else
        note_job(&collector->diff, &event->job);
    return !collector->needs_all;
}

static void read_changes(void *context, Store *store)
{
    Collector *collector = context;
    collector->stamp = store_job_list_stamp(store, collector->source);
    if (collector->stamp < collector->round)
        return;
    collector->needs_all = collector->cursor < 0;
    if (!collector->needs_all)
        store_each_event(store, collector->cursor, note_event, collector);
    if (collector->needs_all) {
        state_diff_reset(&collector->diff);
        store_each_job(store, collector->source, &(JobFilter){.keys = ALL_KEYS}, note_job, &collector->diff);
    }
    collector->cursor = store_latest_event(store);
}

static void end_round(Collector *collector, bool succeeded)
{
    if (collector->is_failing == succeeded)
        log_line("%s", succeeded ? "the job list works again"
                                 : "cannot list the cluster's jobs; each proxy watches its own");
    collector->is_failing = !succeeded;
    collector->next_round = collector->round + collector_period(collector);
    collector->round = 0;
    collector->setup.states->has_news = true;
    waiter_leave(&collector->waiter);
}

static void apply_changes(Collector *collector)
{
    const CollectorSetup *setup = &collector->setup;
    collector->timings[collector->lists++ % TIMINGS_KEPT] = clock_now() - collector->stamp;
    owners_apply(&setup->states->owners, buffer_bytes(&collector->diff));
    setup->states->began = collector->stamp;
    setup->states->gap = collector_period(collector) + 2 * usual_timing(collector) + SLACK;
    end_round(collector, true);
    if (setup->collected)
        setup->collected(setup->context, buffer_bytes(&collector->diff));
}

static void end_reading(void *context, bool succeeded)
{
    Collector *collector = context;
    collector->is_reading = false;
    if (!succeeded || collector->is_relieved)
        collector->cursor = -1;
    else if (collector->stamp >= collector->round)
        apply_changes(collector);
    if (collector->round && !collector->is_woken && !collector->is_waiting)
        end_round(collector, false);
    buffer_release(&collector->diff);
}

/* The store is read after each piece of news, as the lookup goes on to wait for outcomes, which can be slow.
 */
static void look(Collector *collector)
{
    const CollectorSetup *setup = &collector->setup;
    JobLookup lookup = job_sources_look_up(setup->job_sources, &collector->demand, NULL, NULL);
    collector->is_woken = false;
    collector->is_waiting =
        lookup.outcome == JOBS_PENDING || (lookup.stale && clock_now() - collector->round < LONGEST_ROUND);
    if (collector->is_waiting)
        cache_wait(setup->cache, &collector->waiter, lookup.wait_list, lookup.due);
    if (!lookup.sources.count) {
        if (!collector->is_waiting)
            end_round(collector, false);
        return;
    }
    collector->source = lookup.sources.items[0].id;
    collector->is_reading = true;
    cache_offload(setup->cache, (Offload){ACCESS_READ, read_changes, end_reading, collector});
}

Moment collector_advance(Collector *collector)
{
    Moment now = clock_now();
    if (collector->is_reading)
        return MOMENT_NEVER_DUE;
    if (collector->is_relieved) {
        collector_stop(collector);
        return MOMENT_NEVER_DUE;
    }
    const ClusterStates *states = collector->setup.states;
    if (!collector->round && now >= later_of(states->wanted_until, states->wanted_elsewhere_until))
        return MOMENT_NEVER_DUE;
    if (!collector->round && now < collector->next_round)
        return collector->next_round;
    if (!collector->round) {
        collector->round = now;
        collector->demand = (JobDemand){.is_following = true, .is_patient = true, .list_after = now};
        collector->is_woken = true;
    }
    if (!collector->is_woken)
        return MOMENT_NEVER_DUE;
    look(collector);
    return now;
}

void collector_stop(Collector *collector)
{
    waiter_leave(&collector->waiter);
    collector->is_relieved = true;
    if (collector->is_reading)
        return;
    collector->round = 0;
    collector->cursor = -1;
}

void collector_release(Collector *collector)
{
    buffer_release(&collector->diff);
}
