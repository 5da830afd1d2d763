#include "proxy/cache/roster.h"

#include "proxy/cache/core.h"
#include "store/jobs_update.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { MOST_VARIANTS = 4 };

typedef struct {
    Query query;
    JobSink sink;
    Invocation invocation;
    unsigned variant;
    Intake *intake;
    JobKeys live;
    JobKeys ended;
} RosterQuery;

SourceId roster_source(const Request *request)
{
    return bytes_hash(bytes_of(request->dialect->name), request->cluster);
}

Subject *roster_subject(Cache *cache, const Request *request)
{
    return subject_of(&cache->subjects, bytes_hash(bytes_of("roster"), roster_source(request)));
}

Subject *job_news(Cache *cache)
{
    Subject *news = subject_of(&cache->subjects, bytes_hash(bytes_of("roster news"), 0));
    news->keep_until = MOMENT_NEVER_DUE;
    return news;
}

void roster_announce(Cache *cache)
{
    Subject *news = job_news(cache);
    news->succeeded = clock_now();
    subject_wake_all(news);
}

bool job_news_since(Cache *cache, Moment moment)
{
    return job_news(cache)->succeeded > moment;
}

void cache_wait(Cache *cache, Waiter *waiter, Subject *subject, Moment due)
{
    waiter_wait(&cache->subjects, waiter, subject, due);
}

Invocation roster_invocation(const Request *request)
{
    Invocation invocation = request->invocation;
    invocation.args += invocation.arg_count;
    invocation.arg_count = 0;
    return invocation;
}

Query *roster_query_start(Cache *cache, const TaskKind *kind, const Request *request, Subject *subject,
                          Cost cost)
{
    Buffer body = {0};
    buffer_add(&body, buffer_bytes(&request->body));
    Request *copy = request_open(&body);
    copy->settings = request->settings;
    request_classify(copy, request->dialect, request->version, cache->user, cache->home);
    Query *query = query_start(cache, kind, copy, subject, cost, RANK_BULK);
    request_release(copy);
    return query;
}

static void take_job(JobSink *sink, const JobInfo *job)
{
    RosterQuery *roster = OWNER_OF(sink, RosterQuery, sink);
    if (job->key == JOB_NONE || roster->live.count + roster->ended.count > LIMIT_JOBS_PER_VIEW)
        return;
    keys_add(job_state_is_final(job->state) ? &roster->ended : &roster->live, job->key);
    intake_add(roster->intake, job);
}

static Verdict read_jobs(Reader *reader, void *context)
{
    RosterQuery *roster = context;
    const Dialect *dialect = roster->query.request->dialect;
    Verdict verdict = dialect->read_job_list(&roster->invocation, roster->variant, reader, &roster->sink);
    return roster->live.count + roster->ended.count > LIMIT_JOBS_PER_VIEW ? VERDICT_DOUBTFUL : verdict;
}

static void forget_jobs(Query *query)
{
    RosterQuery *roster = (RosterQuery *)query;
    intake_close(roster->intake);
    roster->intake = NULL;
    keys_release(&roster->live);
    keys_release(&roster->ended);
}

static Verdict run_once(RosterQuery *roster)
{
    Query *query = &roster->query;
    forget_jobs(query);
    roster->intake = intake_open(query->cache->setup.runtime->path);
    store_begin_reading(query->store);
    intake_recall(roster->intake, query->store, roster_source(query->request));
    if (!query_end_transaction(query))
        return VERDICT_FAILED;
    Command command = {0};
    query->request->dialect->job_list_command(&roster->invocation, roster->variant, &command);
    Verdict verdict =
        query_run(query, &(CommandRun){.command = &command, .read = read_jobs, .context = roster});
    command_release(&command);
    return verdict;
}

/* A job that a shim submitted or showed may come and go between two rosters. */
static void seek_unlisted_jobs(const RosterQuery *roster, const JobsUpdate *update)
{
    Store *store = roster->query.store;
    char name[sizeof "roster offers 0123456789abcdef"];
    snprintf(name, sizeof name, "roster offers %" PRIx64, update->source);
    JobKeys offered = {0};
    Moment since = store_value(store, name);
    since = store_offered_jobs(store, roster->query.request->cluster, since, &offered, &offered);
    store_set_value(store, name, since);
    for (const JobKey *key = offered.items; offered.count && key < offered.items + offered.count; key++)
        if (!keys_has(&roster->live, *key) && !keys_has(&roster->ended, *key))
            store_seek_outcome(store, update->source, *key, update->began);
    keys_release(&offered);
}

static bool publish(RosterQuery *roster)
{
    Query *query = &roster->query;
    const Request *request = query->request;
    Sighting sighting = {request->cluster, query->began, clock_now()};
    JobsUpdate update = {roster_source(request), query->began, time(NULL), request->settings.keep_ended};
    keys_sort(&roster->live);
    keys_sort(&roster->ended);
    query_begin_writing(query);
    store_publish_job_list(query->store, &update, roster->intake);
    intake_close(roster->intake);
    roster->intake = NULL;
    seek_unlisted_jobs(roster, &update);
    store_note_census(query->store, &sighting, &(Census){&roster->live, &roster->ended, true, true});
    return query_end_transaction(query);
}

static void prepare(Query *query)
{
    ((RosterQuery *)query)->variant = query->subject->variant;
}

static void work(Query *query)
{
    RosterQuery *roster = (RosterQuery *)query;
    roster->sink.job = take_job;
    roster->invocation = roster_invocation(query->request);
    Verdict verdict;
    do
        verdict = run_once(roster);
    while (verdict == VERDICT_NEXT_VARIANT ? ++roster->variant < MOST_VARIANTS
                                           : query_retries(query, verdict));
    if (verdict == VERDICT_DATA && !publish(roster))
        verdict = VERDICT_FAILED;
    query->verdict = verdict == VERDICT_NEXT_VARIANT ? VERDICT_DOUBTFUL : verdict;
}

static void finish(Query *query)
{
    query->subject->variant = query->verdict == VERDICT_DOUBTFUL ? 0 : ((RosterQuery *)query)->variant;
    query->subject->keep_until = later_of(query->subject->keep_until, clock_now() + LONGEST_MEMORY);
    roster_announce(query->cache);
}

static const TaskKind ROSTER_QUERY = {.size = sizeof(RosterQuery),
                                      .uses_store = true,
                                      .is_refresh = true,
                                      .prepare = prepare,
                                      .work = work,
                                      .finish = finish,
                                      .release = forget_jobs};

void roster_start(Cache *cache, const Request *request)
{
    Subject *subject = roster_subject(cache, request);
    if (!subject->query && !subject_is_failing(subject))
        roster_query_start(cache, &ROSTER_QUERY, request, subject, COST_TOKEN);
}

Subject *roster_discover(Cache *cache, Request *request, Moment round)
{
    Subject *subject = roster_subject(cache, request);
    bool stretched = subject->succeeded >= subject->stretched_from && clock_now() < subject->stretched_until;
    if (subject->succeeded >= round || stretched)
        return NULL;
    roster_start(cache, request);
    return subject->query ? subject : NULL;
}
