#include "proxy/cache/roster_viewpoint.h"

#include "proxy/base/memory.h"
#include "proxy/base/version.h"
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

struct Viewpoint {
    Cache *cache;
    unsigned holders;
    Words environment;
    /* One for each scheduler, as if its listing command had been called. */
    Request *requests[MOST_SOURCES];
    size_t count;
    bool is_detected;
    Moment search_at;
};

static const char *const *environment_of(const Viewpoint *viewpoint)
{
    static const char *const EMPTY[] = {NULL};
    return viewpoint->environment.count ? (const char *const *)viewpoint->environment.items : EMPTY;
}

Viewpoint *viewpoint_open(Cache *cache, const char *const *environment)
{
    Viewpoint *viewpoint = allocate(sizeof *viewpoint);
    viewpoint->cache = cache;
    for (; environment && *environment; environment++)
        words_add(&viewpoint->environment, *environment);
    return viewpoint_hold(viewpoint);
}

Viewpoint *viewpoint_hold(Viewpoint *viewpoint)
{
    viewpoint->holders++;
    return viewpoint;
}

static void forget_requests(Viewpoint *viewpoint)
{
    while (viewpoint->count)
        request_release(viewpoint->requests[--viewpoint->count]);
}

void viewpoint_release(Viewpoint *viewpoint)
{
    if (!viewpoint || --viewpoint->holders)
        return;
    forget_requests(viewpoint);
    words_release(&viewpoint->environment);
    free(viewpoint);
}

void viewpoint_settings(const Viewpoint *viewpoint, Settings *settings)
{
    const CacheSetup *setup = &viewpoint->cache->setup;
    settings_reload(setup->settings);
    settings_resolve(setup->settings, setup->environment, environment_of(viewpoint), settings);
}

static void add_request(Viewpoint *viewpoint, const char *program)
{
    for (size_t i = 0; i < viewpoint->count; i++)
        if (strcmp(viewpoint->requests[i]->wire.command, program) == 0)
            return;
    const char *const *environment = environment_of(viewpoint);
    const char *path = environment_get(environment, "PATH");
    RealProgram real;
    if (viewpoint->count == MOST_SOURCES || !path || !real_program_on_path(path, program, &real))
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
    viewpoint_settings(viewpoint, &request->settings);
    viewpoint->requests[viewpoint->count++] = request;
}

/* One request for each of DIALECTS, in that order. Slurm's `qstat` leads to Slurm again, or nowhere. */
static void keep_one_each(Viewpoint *viewpoint)
{
    Request *kept[MOST_SOURCES] = {0};
    size_t count = 0;
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++)
        for (size_t i = 0; i < viewpoint->count; i++)
            if (viewpoint->requests[i]->dialect == *dialect &&
                strcmp(viewpoint->requests[i]->wire.command, (*dialect)->probe_program) == 0)
                kept[count++] = request_hold(viewpoint->requests[i]);
    forget_requests(viewpoint);
    for (; viewpoint->count < count; viewpoint->count++)
        viewpoint->requests[viewpoint->count] = kept[viewpoint->count];
}

/* NULL once the schedulers are known; else what to wait on. */
static Subject *find_schedulers(Viewpoint *viewpoint, Moment now)
{
    if (now >= viewpoint->search_at) {
        forget_requests(viewpoint);
        for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++)
            add_request(viewpoint, (*dialect)->probe_program);
        viewpoint->search_at = now + SEARCH_PATH_EVERY;
        viewpoint->is_detected = false;
    }
    if (viewpoint->is_detected)
        return NULL;
    for (size_t i = 0; i < viewpoint->count; i++) {
        Request *request = viewpoint->requests[i];
        Subject *detecting = request->dialect ? NULL : detect_dialect(viewpoint->cache, request);
        if (detecting)
            return detecting;
    }
    keep_one_each(viewpoint);
    viewpoint->is_detected = true;
    return NULL;
}

/* One look at one scheduler. */
typedef struct {
    Cache *cache;
    const Request *request;
    const Demand *demand;
    Moment now;
    Moment stamp;
    bool has_company; /* another scheduler has answered, so this one may be a client without a cluster */
} Glance;

static bool has_failed(const Subject *subject, const Demand *demand)
{
    return subject->retry_at > demand->arrived;
}

static void wait_until(Look *look, const Glance *glance, Moment limit)
{
    if (glance->now >= limit)
        return;
    look->outcome = LOOK_PENDING;
    look->due = earlier_of(look->due, limit);
}

/* Counted from the query, so that a slow one delays only the first few requests. */
static Moment patience_end(const Glance *glance, const Subject *subject, Duration patience)
{
    return subject->query ? earlier_of(subject->query->queued, glance->demand->arrived) + patience : 0;
}

static void describe_trouble(Look *look, const Glance *glance, const Subject *subject)
{
    const char *what = !subject->retry_at ? "has not answered yet"
                       : subject->failure == VERDICT_DOUBTFUL
                           ? "gave an answer that qshield does not understand"
                           : "does not answer";
    snprintf(look->problem, sizeof look->problem, "%s %s.", glance->request->dialect->title, what);
}

static void want_outcomes(Look *look, const Glance *glance)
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
    const Demand *demand = glance->demand;
    bool stretched = glance->stamp >= later_of(subject->stretched_from, glance->cache->forced) &&
                     glance->now < subject->stretched_until;
    return glance->stamp && glance->stamp >= later_of(demand->marks, demand->roster_after) &&
           (glance->stamp >= demand->round || stretched);
}

static void want_roster(Look *look, const Glance *glance, Subject *subject)
{
    const Demand *demand = glance->demand;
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

static void look_at_rosters(Viewpoint *viewpoint, const Demand *demand, Moment now, Look *look)
{
    Cache *cache = viewpoint->cache;
    Moment stamps[MOST_SOURCES] = {0};
    for (size_t i = 0; i < viewpoint->count; i++) {
        const Request *request = viewpoint->requests[i];
        SourceId source = roster_source(request);
        stamps[i] = store_roster_stamp(cache->store, source);
        if (!stamps[i])
            continue;
        look->sources.items[look->sources.count++] = (Source){source, request->dialect};
        look->stamp = look->stamp ? earlier_of(look->stamp, stamps[i]) : stamps[i];
    }
    bool too_old = !look->sources.count;
    for (size_t i = 0; i < viewpoint->count; i++) {
        Glance glance = {cache, viewpoint->requests[i], demand, now, stamps[i], look->sources.count > 0};
        Subject *subject = roster_subject(cache, glance.request);
        if (is_current(&glance, subject)) {
            want_outcomes(look, &glance);
            continue;
        }
        want_roster(look, &glance, subject);
        too_old |= stamps[i] && now - stamps[i] > glance.request->settings.max_stale;
    }
    if (too_old && look->outcome == LOOK_READY)
        look->outcome = LOOK_UNAVAILABLE;
}

/* Returns when the round ends. */
static Moment admit(Viewpoint *viewpoint, Demand *demand, Moment now)
{
    Cache *cache = viewpoint->cache;
    cache_read_marks(cache);
    Moment round = 0;
    for (size_t i = 0; i < viewpoint->count; i++)
        round = cache_admit(cache, viewpoint->requests[i]);
    if (!demand->arrived) {
        const Landmarks *marks = &cache->notes.landmarks;
        demand->arrived = now;
        demand->round = round;
        demand->marks =
            later_of(marks->barrier, demand->is_following ? 0 : later_of(marks->submit, marks->change));
    }
    return round + viewpoint->requests[0]->settings.interval;
}

static Look without_store(Cache *cache, Look look)
{
    bool is_mending = cache->upkeep.state == STORE_MENDING;
    look.outcome = is_mending ? LOOK_PENDING : LOOK_UNAVAILABLE;
    look.subject = is_mending ? &cache->upkeep.mended : look.subject;
    snprintf(look.problem, sizeof look.problem, "The store cannot be read; `qshield doctor` says why.");
    return look;
}

Look viewpoint_look(Viewpoint *viewpoint, Demand *demand, LookReader *read, void *context)
{
    Cache *cache = viewpoint->cache;
    Moment now = clock_now();
    Look look = {
        .outcome = LOOK_PENDING, .subject = find_schedulers(viewpoint, now), .due = now + LONGEST_SLEEP};
    if (look.subject)
        return look;
    look.subject = roster_news(cache);
    if (!viewpoint->count) {
        look.outcome = LOOK_NO_SCHEDULER;
        snprintf(look.problem, sizeof look.problem, "No scheduler's commands were found on PATH.");
        return look;
    }
    look.due = earlier_of(look.due, admit(viewpoint, demand, now));
    if (!upkeep_store_is_usable(cache))
        return without_store(cache, look);
    look.outcome = LOOK_READY;
    store_begin_reading(cache->store);
    look_at_rosters(viewpoint, demand, now, &look);
    if (look.outcome == LOOK_READY && read)
        read(context, cache->store, &look);
    return upkeep_end_reading(cache) ? look : without_store(cache, look);
}
