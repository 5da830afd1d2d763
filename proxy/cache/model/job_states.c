#include "proxy/cache/model/job_states.h"

#include "common/memory.h"

#include <stdlib.h>

#define FORGET_AFTER (10 * MINUTE)
/* Schedulers give whole seconds, by another host's clock. */
#define CLOCK_DOUBT (2 * SECOND)

/* A table's keys 0 and 1 are the same, and so are not jobs 0 and 1. */
static uint64_t place_key(JobKey job)
{
    return job_number(job) + 1;
}

static WatchedJob *find(const JobStates *states, JobKey job)
{
    const uint64_t *place = numbers_find(&states->places, place_key(job));
    return place ? &states->jobs[*place] : NULL;
}

const WatchedJob *job_states_find(const JobStates *states, JobKey job)
{
    return find(states, job);
}

/* With too many jobs there is no watch, so keeping some of them would only take memory. */
static void give_up(JobStates *states)
{
    JobStates kept = {
        .is_given_up = true, .changed = states->changed, .moved = states->moved, .changes = states->changes};
    job_states_release(states);
    *states = kept;
}

static WatchedJob *find_or_add(JobStates *states, JobKey key, Moment since)
{
    WatchedJob *job = find(states, key);
    if (!job && states->count == MOST_WATCHED_JOBS)
        give_up(states);
    if (states->is_given_up)
        return NULL;
    if (!job) {
        states->jobs = make_room(states->jobs, states->count, &states->capacity, sizeof *job);
        *numbers_put(&states->places, place_key(key)) = states->count;
        job = &states->jobs[states->count++];
        *job = (WatchedJob){.key = job_family(key), .since = since};
    }
    if (key != job_family(key))
        job->key = job_array(job_number(key));
    return job;
}

WatchedJob *job_states_ask(JobStates *states, JobKey job, bool is_own, Moment now)
{
    WatchedJob *watched = find_or_add(states, job, now);
    if (watched) {
        watched->asked = now;
        watched->is_own |= is_own;
    }
    return watched;
}

void job_states_deny(JobStates *states, JobKey job, Moment began)
{
    WatchedJob *watched = job_states_ask(states, job, false, began);
    if (!watched || watched->confirmed > began)
        return;
    watched->since = watched->is_denied ? watched->since : began - 1;
    watched->confirmed = began;
    watched->live = watched->running = 0;
    watched->is_denied = true;
}

/* By the scheduler's own times, where it gives them. */
static Moment state_began(const JobInfo *job, Moment now, int64_t time)
{
    bool waits = job->state == JOB_QUEUED || job->state == JOB_HELD;
    int64_t began = waits ? job->submit_time : job->state == JOB_RUNNING ? job->start_time : 0;
    if (!began)
        return now;
    return later_of(earlier_of(now - (time - began) * SECOND + (waits ? 0 : CLOCK_DOUBT), now), 1);
}

void job_states_observe(JobStates *seen, const JobInfo *job, Moment now, int64_t time)
{
    bool lives = !job_state_is_final(job->state);
    WatchedJob *watched = lives ? find_or_add(seen, job->key, 0) : find(seen, job->key);
    if (!watched)
        return;
    watched->is_denied = false;
    if (!lives)
        return;
    watched->since = later_of(watched->live ? watched->since : 0, state_began(job, now, time));
    uint64_t hash = number_hash((uint64_t)job->key, job->state);
    watched->live = ((watched->live >> 1) + hash) << 1 | 1;
    watched->running += job->state >= JOB_RUNNING && !job_is_array(job->key) ? hash : 0;
    watched->can_move |= !job->awaits_person;
}

/* A query for states alone may not tell a held job from a queued one, as the job list does. */
static bool has_changed(const WatchedJob *job, const WatchedJob *seen, bool was_named)
{
    if (job->was_named == was_named)
        return job->live != seen->live || job->is_denied > seen->is_denied;
    return !job->live != !seen->live || job->running != seen->running || job->is_denied > seen->is_denied;
}

/* A change may have come at any time during the query, so it counts from the query's end. */
static void update(JobStates *states, WatchedJob *job, const WatchedJob *seen, Coverage coverage,
                   Moment began, Moment now)
{
    bool was_named = coverage == COVERS_ASKED;
    if (job->confirmed > began)
        return;
    bool is_first = !job->confirmed;
    if (is_first ? seen->live || job->is_own : has_changed(job, seen, was_named)) {
        job->since = is_first && seen->live ? seen->since : now;
        states->moved = is_first ? states->moved : now;
        if (!is_first || job->is_own) {
            states->changed = later_of(states->changed, job->since);
            states->changes += job->since > states->confirmed;
        }
    }
    job->live = seen->live;
    job->running = seen->running;
    job->was_named = was_named;
    job->was_listed |= !was_named;
    job->is_denied = seen->is_denied;
    job->can_move = seen->can_move;
    job->confirmed = began;
}

static void note_missing_jobs(JobStates *states, const JobStates *seen, Moment began, Moment now)
{
    for (size_t i = 0; i < states->count; i++) {
        WatchedJob *job = &states->jobs[i];
        bool was_expected = job->confirmed ? job->live != 0 : job->since < began;
        if (job->is_own && was_expected && !find(seen, job->key))
            update(states, job, &(WatchedJob){0}, COVERS_OWN_JOBS, began, now);
    }
}

void job_states_merge(JobStates *states, const JobStates *seen, Coverage coverage, Moment began, Moment now)
{
    if (seen->is_given_up) {
        give_up(states);
        return;
    }
    states->is_given_up = false;
    for (size_t i = 0; i < seen->count; i++) {
        WatchedJob *job = find_or_add(states, seen->jobs[i].key, now);
        if (!job)
            return;
        job->is_own |= coverage == COVERS_OWN_JOBS || seen->jobs[i].is_own;
        update(states, job, &seen->jobs[i], coverage, began, now);
    }
    if (coverage == COVERS_OWN_JOBS)
        note_missing_jobs(states, seen, began, now);
    states->confirmed = later_of(states->confirmed, began);
    job_states_forget_idle(states, now);
}

void job_states_changed_since(const JobStates *states, Moment moment, JobKeys *jobs)
{
    for (size_t i = 0; i < states->count; i++)
        if (states->jobs[i].confirmed && states->jobs[i].since > moment)
            keys_add(jobs, job_family(states->jobs[i].key));
}

void job_states_forget_idle(JobStates *states, Moment now)
{
    size_t kept = 0;
    states->is_given_up = false;
    states->own_live = states->own_moving = 0;
    for (size_t i = 0; i < states->count; i++) {
        const WatchedJob *job = &states->jobs[i];
        bool is_own_live = job->is_own && job->live;
        states->own_live += is_own_live;
        states->own_moving += is_own_live && job->can_move;
        if (is_own_live || later_of(job->asked, job->since) > now - FORGET_AFTER)
            states->jobs[kept++] = *job;
    }
    if (kept == states->count)
        return;
    states->count = kept;
    numbers_release(&states->places);
    for (size_t i = 0; i < kept; i++)
        *numbers_put(&states->places, place_key(states->jobs[i].key)) = i;
}

void job_states_release(JobStates *states)
{
    free(states->jobs);
    numbers_release(&states->places);
    *states = (JobStates){0};
}
