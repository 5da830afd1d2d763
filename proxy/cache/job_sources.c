#include "proxy/cache/job_sources.h"

#include "common/memory.h"
#include "common/version.h"
#include "proxy/cache/core.h"
#include "proxy/cache/roster.h"
#include "shims/lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How long a request waits for a refresh when it could have older jobs; longer if they predate a submit. */
#define PATIENCE (1500 * MILLISECOND)
#define LONG_PATIENCE (10 * SECOND)
#define LONGEST_SLEEP (25 * SECOND)
#define SEARCH_PATH_EVERY (10 * SECOND)

struct JobSources {
    Cache *cache;
    unsigned holders;
    Words environment;
    /* One for each scheduler, as if its listing command had been called. */
    Request *requests[MOST_SOURCES];
    size_t count;
    bool is_detected;
    Moment search_at;
};

static const char *const *environment_of(const JobSources *job_sources)
{
    static const char *const EMPTY[] = {NULL};
    return job_sources->environment.count ? (const char *const *)job_sources->environment.items : EMPTY;
}

JobSources *job_sources_open(Cache *cache, const char *const *environment)
{
    JobSources *job_sources = allocate(sizeof *job_sources);
    job_sources->cache = cache;
    for (; environment && *environment; environment++)
        words_add(&job_sources->environment, *environment);
    return job_sources_hold(job_sources);
}

JobSources *job_sources_hold(JobSources *job_sources)
{
    job_sources->holders++;
    return job_sources;
}

static void forget_requests(JobSources *job_sources)
{
    while (job_sources->count)
        request_release(job_sources->requests[--job_sources->count]);
}

void job_sources_release(JobSources *job_sources)
{
    if (!job_sources || --job_sources->holders)
        return;
    forget_requests(job_sources);
    words_release(&job_sources->environment);
    free(job_sources);
}

void job_sources_settings(const JobSources *job_sources, Settings *settings)
{
    const CacheSetup *setup = &job_sources->cache->setup;
    settings_reload(setup->settings);
    settings_resolve(setup->settings, setup->environment, environment_of(job_sources), settings);
}

static void add_request(JobSources *job_sources, const char *program)
{
    for (size_t i = 0; i < job_sources->count; i++)
        if (strcmp(job_sources->requests[i]->wire.command, program) == 0)
            return;
    const char *const *environment = environment_of(job_sources);
    const char *path = environment_get(environment, "PATH");
    RealProgram real;
    if (job_sources->count == MOST_SOURCES || !path || !real_program_on_path(path, program, &real))
        return;
    Buffer body = {0};
    wire_encode_request(&(WireRequest){.version = QSHIELD_VERSION,
                                       .command = program,
                                       .real_path = real.path,
                                       .real_identity = real.identity,
                                       .args = (const char *const[]){NULL},
                                       .environment = environment},
                        &body);
    Request *request = request_open(&body);
    if (!request)
        return;
    job_sources_settings(job_sources, &request->settings);
    job_sources->requests[job_sources->count++] = request;
}

/* One request for each of DIALECTS, in that order. Slurm's `qstat` leads to Slurm again, or nowhere. */
static void keep_one_each(JobSources *job_sources)
{
    Request *kept[MOST_SOURCES] = {0};
    size_t count = 0;
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++)
        for (size_t i = 0; i < job_sources->count; i++)
            if (job_sources->requests[i]->dialect == *dialect &&
                strcmp(job_sources->requests[i]->wire.command, (*dialect)->probe_program) == 0)
                kept[count++] = request_hold(job_sources->requests[i]);
    forget_requests(job_sources);
    for (; job_sources->count < count; job_sources->count++)
        job_sources->requests[job_sources->count] = kept[job_sources->count];
}

/* NULL once the schedulers are known; else what to wait on. */
static Subject *find_schedulers(JobSources *job_sources, Moment now)
{
    if (now >= job_sources->search_at) {
        forget_requests(job_sources);
        for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++)
            add_request(job_sources, (*dialect)->probe_program);
        job_sources->search_at = now + SEARCH_PATH_EVERY;
        job_sources->is_detected = false;
    }
    if (job_sources->is_detected)
        return NULL;
    for (size_t i = 0; i < job_sources->count; i++) {
        Request *request = job_sources->requests[i];
        Subject *detecting = request->dialect ? NULL : detect_dialect(job_sources->cache, request);
        if (detecting)
            return detecting;
    }
    keep_one_each(job_sources);
    job_sources->is_detected = true;
    return NULL;
}

/* One look at one scheduler. */
typedef struct {
    Cache *cache;
    const Request *request;
    const JobDemand *demand;
    Moment now;
    Moment stamp;
    bool has_company; /* another scheduler has answered, so this one may be a client without a cluster */
} Glance;

static bool has_failed(const Subject *subject, const JobDemand *demand)
{
    return subject->retry_at > demand->arrived;
}

static void wait_until(JobLookup *look, const Glance *glance, Moment limit)
{
    if (glance->now >= limit)
        return;
    look->outcome = JOBS_PENDING;
    look->due = earlier_of(look->due, limit);
}

/* Counted from the query, so that a slow one delays only the first few requests. */
static Moment patience_end(const Glance *glance, const Subject *subject, Duration patience)
{
    return subject->query ? earlier_of(subject->query->queued, glance->demand->arrived) + patience : 0;
}

static void describe_trouble(JobLookup *look, const Glance *glance, const Subject *subject)
{
    const char *what = !subject->retry_at ? "has not answered yet"
                       : subject->failure == VERDICT_DOUBTFUL
                           ? "gave an answer that qshield does not understand"
                           : "does not answer";
    snprintf(look->problem, sizeof look->problem, "%s %s.", glance->request->dialect->title, what);
}

static void want_outcomes(JobLookup *look, const Glance *glance)
{
    Moment after = later_of(glance->stamp, glance->demand->outcomes_after);
    Subject *subject = outcomes_subject(glance->cache, glance->request);
    if (subject->succeeded >= after ||
        !store_seeks_outcomes(glance->cache->store, roster_source(glance->request), after))
        return;
    if (has_failed(subject, glance->demand)) {
        look->lacks_outcomes = true;
        look->due = earlier_of(look->due, subject->retry_at);
        return;
    }
    subject->wanted_until = glance->now + LONGEST_SLEEP + SECOND;
    outcomes_start(glance->cache, glance->request);
    if (subject->query)
        wait_until(look, glance, subject->query->queued + PATIENCE);
}

static bool is_current(const Glance *glance, const Subject *subject)
{
    const JobDemand *demand = glance->demand;
    bool stretched = glance->stamp >= later_of(subject->stretched_from, glance->cache->forced) &&
                     glance->now < subject->stretched_until;
    return glance->stamp && glance->stamp >= later_of(demand->marks, demand->list_after) &&
           (glance->stamp >= demand->round || stretched);
}

static void want_roster(JobLookup *look, const Glance *glance, Subject *subject)
{
    const JobDemand *demand = glance->demand;
    bool is_optional = !glance->stamp && glance->has_company;
    bool failed = is_optional ? subject->retry_at > demand->round : has_failed(subject, demand);
    if (!failed) {
        subject->wanted_until = glance->now + LONGEST_SLEEP + SECOND;
        roster_start(glance->cache, glance->request);
    } else if (!is_optional) {
        look->due = earlier_of(look->due, subject->retry_at);
    }
    describe_trouble(look, glance, subject);
    look->stale |= !is_optional;

    bool is_usable = glance->stamp && glance->now - glance->stamp <= glance->request->settings.max_stale;
    bool has_nothing = !is_usable && !is_optional;
    if (failed || (is_optional && subject->retry_at))
        return;
    bool waits_long = is_usable && (demand->is_patient || glance->stamp < demand->marks);
    Duration patience = waits_long ? LONG_PATIENCE : PATIENCE;
    wait_until(look, glance, has_nothing ? MOMENT_NEVER_DUE : patience_end(glance, subject, patience));
}

static void look_at_rosters(JobSources *job_sources, const JobDemand *demand, Moment now, JobLookup *look)
{
    Cache *cache = job_sources->cache;
    Moment stamps[MOST_SOURCES] = {0};
    for (size_t i = 0; i < job_sources->count; i++) {
        const Request *request = job_sources->requests[i];
        SourceId source = roster_source(request);
        stamps[i] = store_job_list_stamp(cache->store, source);
        if (!stamps[i])
            continue;
        look->sources.items[look->sources.count++] = (Source){source, request->dialect};
        look->stamp = look->stamp ? earlier_of(look->stamp, stamps[i]) : stamps[i];
    }
    bool too_old = !look->sources.count;
    for (size_t i = 0; i < job_sources->count; i++) {
        Glance glance = {cache, job_sources->requests[i], demand, now, stamps[i], look->sources.count > 0};
        Subject *subject = roster_subject(cache, glance.request);
        if (is_current(&glance, subject)) {
            want_outcomes(look, &glance);
            continue;
        }
        want_roster(look, &glance, subject);
        too_old |= stamps[i] && now - stamps[i] > glance.request->settings.max_stale;
    }
    if (too_old && look->outcome == JOBS_READY)
        look->outcome = JOBS_UNAVAILABLE;
}

/* Returns when the round ends. */
static Moment admit(JobSources *job_sources, JobDemand *demand, Moment now)
{
    Cache *cache = job_sources->cache;
    cache_read_marks(cache);
    Moment round = 0;
    for (size_t i = 0; i < job_sources->count; i++)
        round = cache_admit(cache, job_sources->requests[i]);
    if (!demand->arrived) {
        const Landmarks *marks = &cache->notes.landmarks;
        demand->arrived = now;
        demand->round = round;
        demand->marks =
            later_of(marks->barrier, demand->is_following ? 0 : later_of(marks->submit, marks->change));
    }
    return round + job_sources->requests[0]->settings.interval;
}

static JobLookup without_store(Cache *cache, JobLookup look)
{
    bool is_mending = cache->upkeep.state == STORE_MENDING;
    look.outcome = is_mending ? JOBS_PENDING : JOBS_UNAVAILABLE;
    look.wait_list = is_mending ? &cache->upkeep.mended : look.wait_list;
    snprintf(look.problem, sizeof look.problem, "The store cannot be read; `qshield doctor` says why.");
    return look;
}

JobLookup job_sources_look_up(JobSources *job_sources, JobDemand *demand, JobReader *read, void *context)
{
    Cache *cache = job_sources->cache;
    Moment now = clock_now();
    JobLookup look = {
        .outcome = JOBS_PENDING, .wait_list = find_schedulers(job_sources, now), .due = now + LONGEST_SLEEP};
    if (look.wait_list)
        return look;
    look.wait_list = job_news(cache);
    if (!job_sources->count) {
        look.outcome = JOBS_NO_SCHEDULER;
        snprintf(look.problem, sizeof look.problem, "No scheduler's commands were found on PATH.");
        return look;
    }
    look.due = earlier_of(look.due, admit(job_sources, demand, now));
    if (!upkeep_store_is_usable(cache))
        return without_store(cache, look);
    look.outcome = JOBS_READY;
    store_begin_reading(cache->store);
    look_at_rosters(job_sources, demand, now, &look);
    if (look.outcome == JOBS_READY && read)
        read(context, cache->store, &look);
    return upkeep_end_reading(cache) ? look : without_store(cache, look);
}
