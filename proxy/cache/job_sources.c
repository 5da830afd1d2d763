#include "proxy/cache/job_sources.h"

#include "common/memory.h"
#include "proxy/cache/follow_ups.h"
#include "proxy/cache/lookup.h"
#include "proxy/cache/programs.h"
#include "store/jobs_history.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* For a scheduler that has never answered, beside one that has. */
#define SHORT_PATIENCE (1500 * MILLISECOND)
/* For a job list that predates a submit, which is shown at last rather than nothing. */
#define LONG_PATIENCE (10 * SECOND)
#define SEARCH_PATH_EVERY (10 * SECOND)
#define SHARE_LOOK_FOR (10 * MILLISECOND)

/* The latest look for one job. Requests that come in a burst share it, while the store and the marks stand.
 */
typedef struct {
    JobLookup look;
    Moment until;
    Moment marks;
    int64_t store_version;
} SharedLook;

struct JobSources {
    Cache *cache;
    unsigned holders;
    Words environment;
    Programs programs;
    Moment searched;
    Moment other_hosts_checked;
    SharedLook shared;
    bool is_searching;
    Programs found; /* the worker's, while it searches */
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

JobSources *job_sources_with(JobSources *job_sources, const char *entry)
{
    /* Callers do not choose what the site service runs. */
    if (job_sources->cache->setup.all_users_of)
        return job_sources_hold(job_sources);
    JobSources *other = job_sources_open(job_sources->cache, (const char *const[]){entry, NULL});
    size_t name_size = strcspn(entry, "=") + 1;
    for (const char *const *kept = environment_of(job_sources); *kept; kept++)
        if (strncmp(*kept, entry, name_size) != 0)
            words_add(&other->environment, *kept);
    return other;
}

JobSources *job_sources_hold(JobSources *job_sources)
{
    job_sources->holders++;
    return job_sources;
}

void job_sources_release(JobSources *job_sources)
{
    if (!job_sources || --job_sources->holders)
        return;
    programs_release(&job_sources->programs);
    words_release(&job_sources->environment);
    free(job_sources);
}

void job_sources_settings(const JobSources *job_sources, Settings *settings)
{
    lookup_settings(job_sources->cache, environment_of(job_sources), settings);
}

WaitList *job_news(Cache *cache)
{
    return &cache->news.waiting;
}

bool job_news_since(Cache *cache, Moment moment)
{
    return cache->news.latest > moment;
}

static void search_path(void *context, Store *store)
{
    (void)store;
    JobSources *job_sources = context;
    programs_search(&job_sources->found, environment_of(job_sources));
}

static void take_programs(void *context, bool succeeded)
{
    JobSources *job_sources = context;
    programs_release(&job_sources->programs);
    job_sources->programs = job_sources->found;
    job_sources->found = (Programs){0};
    job_sources->is_searching = false;
    job_sources->searched = succeeded ? clock_now() : 0;
    wait_list_wake(job_news(job_sources->cache));
    job_sources_release(job_sources);
}

/* PATH may lead to a network, so a worker searches it. The programs found before serve meanwhile. */
static bool knows_programs(JobSources *job_sources, Moment now)
{
    if (!job_sources->is_searching &&
        (!job_sources->searched || now - job_sources->searched > SEARCH_PATH_EVERY)) {
        job_sources->is_searching = true;
        cache_offload(job_sources->cache,
                      (Offload){ACCESS_NONE, search_path, take_programs, job_sources_hold(job_sources)});
    }
    return job_sources->searched && (job_sources->programs.count || !job_sources->is_searching);
}

/* One request's lookups, one for each scheduler. */
typedef struct {
    Cache *cache;
    JobDemand *demand;
    JobLookup result;
    Moment now;
    bool skips_other_hosts;
    SharedLook *shared; /* NULL unless its result can be */
    Lookup lookups[MOST_SOURCES];
    size_t count;
} Survey;

static void wait_for(Survey *survey, WaitList *list, Moment due)
{
    survey->result.outcome = JOBS_PENDING;
    survey->result.wait_list = list;
    survey->result.due = earlier_of(survey->result.due, due);
}

/* In the order of DIALECTS. Slurm's `qstat` leads to Slurm again, or nowhere. False while it must wait. */
static bool begin_lookups(Survey *survey, const Programs *programs)
{
    for (const Dialect *const *dialect = DIALECTS; *dialect; dialect++) {
        Request *request = program_named(programs, (*dialect)->probe_program);
        const Dialect *only = survey->cache->setup.all_users_of;
        if (!request || (only && only != *dialect) || (request->dialect && request->dialect != *dialect))
            continue;
        Lookup *lookup = &survey->lookups[survey->count];
        *lookup = (Lookup){.cache = survey->cache,
                           .requester = {.request = request, .program = {"qshield"}, .is_for_rest = true},
                           .arrived = survey->demand->arrived,
                           .patience = survey->demand->is_patient ? LONG_PATIENCE : 0};
        lookup_begin(lookup);
        Step step;
        if (!lookup_prepare(lookup, &step)) {
            wait_for(survey, step.list, step.due);
            return false;
        }
        if (survey->demand->needs_no_watch)
            lookup->requester.settings.watch = 0;
        if (survey->skips_other_hosts)
            lookup->requester.settings.shared_dir[0] = '\0';
        survey->count += request->dialect == *dialect;
    }
    return true;
}

static void describe_trouble(Survey *survey, const Lookup *lookup, const Cluster *cluster, const Entry *entry)
{
    const char *what = !entry || !entry->retry_at ? "has not answered yet"
                       : entry->failure == VERDICT_DOUBTFUL
                           ? "gave an answer that qshield does not understand"
                           : "does not answer";
    Bytes cause =
        entry && entry->retry_at ? bytes_trim(buffer_bytes(&cluster->job_list_failure)) : (Bytes){0};
    cause.size -= bytes_ends(cause, ":") || bytes_ends(cause, ".");
    snprintf(survey->result.problem, sizeof survey->result.problem, "%s %s%s%.*s.",
             lookup->requester.request->dialect->title, what, cause.size ? ": " : "", BYTES_ARG(cause));
}

/* The site service lists everybody's jobs, but their details and history are for each user's own proxy. */
static void follow_up(Survey *survey, Lookup *lookup, Cluster *cluster, Moment stamp)
{
    const JobDemand *demand = survey->demand;
    FollowUps follow_ups = {.cluster = cluster,
                            .requester = &lookup->requester,
                            .store = survey->cache->database.store,
                            .stamp = stamp,
                            .is_thorough = demand->is_thorough || demand->details == NEED_ASKED,
                            .now = survey->now};
    Moment retry_at = follow_up_outcomes(&follow_ups, demand->outcomes_after);
    if (retry_at) {
        survey->result.lacks_outcomes = true;
        survey->result.due = earlier_of(survey->result.due, retry_at);
    }
    if (demand->details && !cluster->fetcher->lists_all_users)
        follow_up_details(&follow_ups, demand->details);
    if (demand->wants_history && !cluster->fetcher->lists_all_users)
        follow_up_history(&follow_ups);
    if (survey->now < follow_ups.wait_until)
        wait_for(survey, job_news(survey->cache), follow_ups.wait_until);
}

static bool has_partial_history(const Survey *survey, const Lookup *lookup, const Cluster *cluster)
{
    if (lookup->requester.request->dialect->lists_history && cluster->job_list_variant == 0)
        return false;
    int64_t gap_until = store_history(survey->cache->database.store, cluster->entry.id).gap_until;
    return gap_until > time(NULL) - lookup->requester.settings.keep_ended / SECOND;
}

/* Unlike a shim, REST has no real command to fall back on, so it shows a list that predates a submit at last.
 */
static void follow_step(Survey *survey, const Lookup *lookup, Step step, bool is_usable, bool is_optional)
{
    const Task *task = step.entry ? step.entry->task : NULL;
    if (task)
        step.entry->wanted_until = survey->now + LONGEST_SLEEP + SECOND;
    Moment give_up = MOMENT_NEVER_DUE;
    if (task && (is_usable || is_optional))
        give_up = earlier_of(task->queued, lookup->arrived) + (is_usable ? LONG_PATIENCE : SHORT_PATIENCE);
    if (step.kind == STEP_WAIT && survey->now < give_up &&
        !(is_optional && step.entry && step.entry->retry_at))
        wait_for(survey, step.list, earlier_of(step.due, give_up));
    else if (step.kind != STEP_WAIT && !is_optional)
        survey->result.due = earlier_of(survey->result.due, step.due);
}

/* Returns false if its jobs are too old to show. Beside one that answers, a scheduler may be a mere client.
 */
static bool look_at(Survey *survey, Lookup *lookup, bool has_company)
{
    const Settings *settings = &lookup->requester.settings;
    Candidate list;
    Step step = lookup_job_list(
        lookup, (JobListWishes){survey->demand->is_following, survey->demand->list_after}, &list);
    Cluster *cluster = cluster_for(&survey->cache->fetcher, lookup->requester.request, survey->now);
    bool is_optional = !list.stamp && has_company;
    bool is_usable =
        list.stamp && (list.stamp > lookup->arrived || survey->now - list.stamp <= settings->max_stale ||
                       list.freshness < EXPIRED);
    follow_step(survey, lookup, step, is_usable, is_optional);
    bool is_old =
        list.freshness >= EXPIRED || step.in_outage || lookup->arrived - list.stamp >= settings->interval;
    if (is_old)
        describe_trouble(survey, lookup, cluster, step.entry);
    survey->result.stale |= is_old && !is_optional;
    if (list.freshness < EXPIRED && step.kind == STEP_SERVE)
        follow_up(survey, lookup, cluster, list.stamp);
    survey->result.partial_history |= has_partial_history(survey, lookup, cluster);
    /* Marks wake nobody, so one who follows the jobs looks again as often as a watch could be due. */
    Moment expires = list.stamp + settings->interval > survey->now ? list.stamp + settings->interval
                                                                   : survey->now + settings->interval;
    Moment watched = later_of(list.stamp, cluster->states.confirmed) + settings->watch;
    Moment watch_due = watched > survey->now ? watched : survey->now + settings->watch / 2;
    survey->result.due =
        earlier_of(survey->result.due, settings->watch ? earlier_of(expires, watch_due) : expires);
    return is_usable || !list.stamp;
}

static void look_at_all(Survey *survey)
{
    JobLookup *result = &survey->result;
    for (size_t i = 0; i < survey->count; i++) {
        const Request *request = survey->lookups[i].requester.request;
        SourceId source = cluster_for(&survey->cache->fetcher, request, survey->now)->entry.id;
        Moment stamp = store_job_list_stamp(survey->cache->database.store, source);
        if (!stamp)
            continue;
        result->sources.items[result->sources.count++] = (Source){source, request->dialect};
        result->stamp = result->stamp ? earlier_of(result->stamp, stamp) : stamp;
    }
    bool can_show = result->sources.count > 0;
    for (size_t i = 0; i < survey->count; i++)
        can_show &= look_at(survey, &survey->lookups[i], result->sources.count > 0);
    if (!can_show && result->outcome == JOBS_READY)
        result->outcome = JOBS_UNAVAILABLE;
}

static void read_store(Survey *survey, JobReader *read, void *context)
{
    Database *database = &survey->cache->database;
    JobLookup *result = &survey->result;
    if (database_begin_reading(database)) {
        look_at_all(survey);
        if (survey->shared && result->outcome == JOBS_READY && !result->stale)
            *survey->shared =
                (SharedLook){*result, survey->now + SHARE_LOOK_FOR,
                             database->invalidations.checkpoint.revised, store_version(database->store)};
        if (result->outcome == JOBS_READY && read)
            read(context, database->store, result);
        if (database_end_reading(database))
            return;
    }
    result->outcome = JOBS_UNAVAILABLE;
    result->due = earlier_of(result->due, survey->now + SECOND);
    if (database->state == DATABASE_MENDING)
        wait_for(survey, &database->mended, MOMENT_NEVER_DUE);
    snprintf(result->problem, sizeof result->problem, "The store cannot be read; `qshield doctor` says why.");
}

static bool read_by_shared_look(const Survey *survey, JobReader *read, void *context)
{
    Database *database = &survey->cache->database;
    const SharedLook *shared = survey->shared;
    if (!shared || survey->now >= shared->until ||
        shared->marks != database->invalidations.checkpoint.revised || !database_begin_reading(database))
        return false;
    bool stands = store_version(database->store) == shared->store_version;
    if (stands && read)
        read(context, database->store, &shared->look);
    return database_end_reading(database) && stands;
}

static bool asks_for_nothing_more(const JobDemand *demand)
{
    return !demand->details && !demand->wants_history && !demand->list_after && !demand->outcomes_after &&
           !demand->is_following && !demand->is_thorough && !demand->needs_no_watch;
}

static void admit(Cache *cache, JobDemand *demand)
{
    lookup_read_marks(cache);
    const Marked *marked = &cache->database.invalidations.checkpoint.marked;
    demand->arrived = clock_now();
    demand->marks =
        later_of(marked->invalid_before, demand->is_following ? 0 : later_of(marked->submit, marked->change));
}

JobLookup job_sources_look_up(JobSources *job_sources, JobDemand *demand, JobReader *read, void *context)
{
    Cache *cache = job_sources->cache;
    if (!demand->arrived)
        admit(cache, demand);
    Survey survey;
    survey.cache = cache;
    survey.demand = demand;
    survey.now = clock_now();
    survey.count = 0;
    /* The check needs a worker, which would double the cost of a request. */
    survey.skips_other_hosts =
        demand->denies_no_job && demand->arrived - job_sources->other_hosts_checked < SECOND;
    survey.shared = survey.skips_other_hosts && asks_for_nothing_more(demand) ? &job_sources->shared : NULL;
    if (read_by_shared_look(&survey, read, context))
        return job_sources->shared.look;
    survey.result = (JobLookup){.wait_list = job_news(cache), .due = survey.now + LONGEST_SLEEP};
    if (!knows_programs(job_sources, survey.now)) {
        survey.result.outcome = JOBS_PENDING;
    } else if (begin_lookups(&survey, &job_sources->programs) && survey.count) {
        read_store(&survey, read, context);
        if (!survey.skips_other_hosts && survey.result.outcome == JOBS_READY)
            job_sources->other_hosts_checked = later_of(job_sources->other_hosts_checked, demand->arrived);
    } else if (survey.result.outcome != JOBS_PENDING) {
        survey.result.outcome = JOBS_NO_SCHEDULER;
        programs_describe_absence(&job_sources->programs, survey.result.problem,
                                  sizeof survey.result.problem);
    }
    return survey.result;
}
