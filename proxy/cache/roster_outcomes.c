/* Asks accounting about the jobs whose outcome the store seeks. */
#include "proxy/cache/roster.h"

#include "proxy/cache/core.h"
#include "store/jobs_update.h"

#include <time.h>

typedef struct {
    Query query;
    JobSink sink;
    Invocation invocation;
    Intake *intake;
} OutcomesQuery;

Subject *outcomes_subject(Cache *cache, const Request *request)
{
    return subject_of(&cache->subjects, bytes_hash(bytes_of("outcomes"), roster_source(request)));
}

/* Accounting tells of anybody's job. */
static void take_outcome(JobSink *sink, const JobInfo *job)
{
    OutcomesQuery *outcomes = OWNER_OF(sink, OutcomesQuery, sink);
    if (!job->user.size || bytes_is(job->user, outcomes->invocation.user))
        intake_add(outcomes->intake, job);
}

static Verdict read_outcomes(Reader *reader, void *context)
{
    OutcomesQuery *outcomes = context;
    return outcomes->query.request->dialect->read_outcomes(&outcomes->invocation, reader, &outcomes->sink);
}

static void empty_intake(OutcomesQuery *outcomes)
{
    intake_close(outcomes->intake);
    outcomes->intake = intake_open(outcomes->query.cache->setup.runtime->path);
}

/* Cuts `keys` down to those that one command takes. */
static Verdict ask_about(OutcomesQuery *outcomes, JobKeys *keys)
{
    const Dialect *dialect = outcomes->query.request->dialect;
    empty_intake(outcomes);
    if (!dialect->outcome_command)
        return VERDICT_DATA;
    Command command = {0};
    keys->count =
        dialect->outcome_command(&outcomes->invocation, NULL, 0, keys->items, keys->count, &command);
    CommandRun run = {&command, read_outcomes, outcomes, keys->items, keys->count, false};
    Verdict verdict;
    do {
        verdict = query_run(&outcomes->query, &run);
        if (verdict != VERDICT_DATA)
            empty_intake(outcomes);
    } while (query_retries(&outcomes->query, verdict));
    command_release(&command);
    /* Accounting that is absent or unreadable has no record, and asking again at once would not help. */
    return verdict == VERDICT_FAILED || verdict == VERDICT_PASSING ? VERDICT_FAILED : VERDICT_DATA;
}

static bool publish(OutcomesQuery *outcomes, const JobKeys *asked)
{
    Query *query = &outcomes->query;
    const Request *request = query->request;
    JobsUpdate update = {roster_source(request), query->began, time(NULL), request->settings.keep_ended};
    query_begin_writing(query);
    store_publish_outcomes(query->store, &update, outcomes->intake, asked);
    return query_end_transaction(query);
}

static void work(Query *query)
{
    OutcomesQuery *outcomes = (OutcomesQuery *)query;
    outcomes->sink.job = take_outcome;
    outcomes->invocation = roster_invocation(query->request);
    JobKeys sought = {0};
    store_begin_reading(query->store);
    store_sought_jobs(query->store, roster_source(query->request), &sought);
    bool well = query_end_transaction(query);
    for (size_t done = 0; well && done < sought.count;) {
        JobKeys part = {sought.items + done, sought.count - done, 0};
        well = ask_about(outcomes, &part) == VERDICT_DATA && part.count && publish(outcomes, &part);
        done += part.count;
    }
    intake_close(outcomes->intake);
    keys_release(&sought);
    query->verdict = well ? VERDICT_DATA : VERDICT_FAILED;
}

static void finish(Query *query)
{
    query->subject->keep_until = later_of(query->subject->keep_until, clock_now() + LONGEST_MEMORY);
    roster_announce(query->cache);
}

static const TaskKind OUTCOMES_QUERY = {
    .size = sizeof(OutcomesQuery), .uses_store = true, .work = work, .finish = finish};

static Cost cost_of_asking(const Request *request)
{
    if (!request->dialect->outcome_command)
        return COST_NONE;
    Invocation invocation = roster_invocation(request);
    Command command = {0};
    request->dialect->outcome_command(&invocation, NULL, 0, &(JobKey){job_plain(1)}, 1, &command);
    Cost cost = command.reads_files ? COST_FILES : COST_TOKEN;
    command_release(&command);
    return cost;
}

void outcomes_start(Cache *cache, const Request *request)
{
    Subject *subject = outcomes_subject(cache, request);
    if (!subject->query && !subject_is_failing(subject))
        roster_query_start(cache, &OUTCOMES_QUERY, request, subject, cost_of_asking(request));
}
