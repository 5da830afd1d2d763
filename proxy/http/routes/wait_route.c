/* The proxy's side of `qshield wait`; wait_report.h has the exchange. */
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/listing.h"
#include "proxy/http/routes/routes.h"
#include "proxy/http/routes/wait_report.h"
#include "store/jobs_update.h"

#include <inttypes.h>
#include <stdlib.h>

/* Grid Engine writes its accounting file every 15 s. */
#define ACCOUNTING_LAG (20 * SECOND)
#define SCHEDULER_LAG (2 * SECOND)
/* With a timeout of 0 the jobs are looked at once, if the scheduler answers within this time. */
#define ONLY_LOOK (15 * SECOND)
#define VERSION_MASK ((UINT64_C(1) << 56) - 1)

/* One reading of the jobs, and the queries that its open questions call for. */
typedef struct {
    Errand errand;
    Words operands;
    uint64_t numbers[WAIT_NUMBERS];
    JobLookup look;
    Moment now;
    Buffer lines;
    JobDemand next;
    Moment due;
} Survey;

typedef struct {
    JobSources *job_sources;
    JobDemand demand;
    Survey *survey;
} Waiting;

static size_t job_count(const Progress *progress)
{
    size_t count = 0;
    for (size_t state = 0; state < JOB_STATE_COUNT; state++)
        count += progress->counts[state];
    return count;
}

/* Asks at once, and then at doubling distances up to the lag. */
static bool awaits_outcome(Survey *survey, const Progress *progress)
{
    Moment last = progress->sought_since + ACCOUNTING_LAG;
    bool gave_up = survey->look.lacks_outcomes && survey->now > progress->sought_since + OUTCOME_PATIENCE;
    if (!progress->seeking || progress->asked >= last || gave_up)
        return false;
    Duration pause = later_of(progress->asked - progress->sought_since, SCHEDULER_LAG);
    Moment next = progress->asked ? earlier_of(progress->asked + pause, last) : progress->sought_since;
    if (next <= survey->now)
        survey->next.outcomes_after = later_of(survey->next.outcomes_after, next);
    else
        survey->due = earlier_of(survey->due, next);
    return true;
}

/* It may have been submitted around the shims, and the scheduler may be slow to list it. */
static bool awaits_job(Survey *survey, bool awaits_accounting)
{
    Moment began = (Moment)survey->numbers[WAIT_BEGAN];
    Moment after = awaits_accounting ? began : earlier_of(began + SCHEDULER_LAG, survey->now);
    if (survey->look.stamp < after)
        survey->next.list_after = later_of(survey->next.list_after, after);
    return awaits_accounting || survey->look.stamp < after;
}

static void add_jobs(Survey *survey, const Progress *progress, Standing *standing)
{
    const size_t *counts = progress->counts;
    size_t running = counts[JOB_RUNNING] + counts[JOB_SUSPENDED];
    size_t queued = counts[JOB_QUEUED] + counts[JOB_HELD];
    /* While some tasks live, the round's own query for outcomes is soon enough. */
    bool awaits = running + queued ? progress->seeking : awaits_outcome(survey, progress);
    standing->queued += queued;
    standing->held += counts[JOB_HELD];
    standing->running += running + (awaits ? counts[JOB_ENDED] : 0);
    standing->running += awaits && !standing->running && !queued;
    standing->done += counts[JOB_DONE];
    standing->failed += counts[JOB_FAILED];
    standing->unknown += awaits ? 0 : counts[JOB_ENDED];
}

static Standing standing_of(Survey *survey, Store *store, Bytes id)
{
    const Sources *sources = &survey->look.sources;
    Progress progresses[MOST_SOURCES] = {0};
    size_t found = 0;
    for (size_t i = 0; i < sources->count; i++) {
        JobKey key = key_of_id(sources->items[i].dialect, id);
        if (key == JOB_NONE)
            continue;
        if (survey->errand.writes)
            store_seek_outcome(store, sources->items[i].id, key, survey->now);
        progresses[i] = store_progress(store, sources->items[i].id, keys_meant_by(key));
        found += job_count(&progresses[i]);
    }
    Standing standing = {0};
    bool awaits_accounting = false;
    for (size_t i = 0; i < sources->count; i++) {
        if (job_count(&progresses[i]))
            add_jobs(survey, &progresses[i], &standing);
        else if (!found)
            awaits_accounting |= awaits_outcome(survey, &progresses[i]);
    }
    standing.queued += !found && awaits_job(survey, awaits_accounting);
    return standing;
}

static void take_survey(Errand *errand, Store *store)
{
    Survey *survey = (Survey *)errand;
    buffer_resize(&survey->lines, 0);
    survey->next = (JobDemand){.is_following = true, .is_patient = true};
    survey->due = survey->look.due;
    for (size_t i = WAIT_NUMBERS; i < survey->operands.count; i++) {
        Standing standing = standing_of(survey, store, bytes_of(survey->operands.items[i]));
        standing_write(&standing, &survey->lines);
    }
}

static void release_survey(Errand *errand)
{
    words_release(&((Survey *)errand)->operands);
    buffer_release(&((Survey *)errand)->lines);
}

static void begin(Exchange *exchange, Waiting *waiting)
{
    Survey *survey = waiting->survey = allocate(sizeof *survey);
    waiting->job_sources = job_sources_of(exchange, &survey->operands);
    for (size_t i = 0; i < WAIT_NUMBERS && i < survey->operands.count; i++)
        survey->numbers[i] = strtoull(survey->operands.items[i], NULL, 10);
    waiting->demand.is_following = waiting->demand.is_patient = survey->numbers[WAIT_FOLLOWING];
    survey->errand =
        (Errand){.work = take_survey, .release = release_survey, .writes = !waiting->demand.is_following};
}

static Moment deadline_of(const Survey *survey)
{
    Moment deadline = (Moment)survey->numbers[WAIT_DEADLINE];
    if (!deadline)
        return MOMENT_NEVER_DUE;
    bool looks_once = deadline == (Moment)survey->numbers[WAIT_BEGAN];
    return looks_once && !survey->lines.size ? deadline + ONLY_LOOK : deadline;
}

/* Replies if there is news or no time left. */
static bool report(Exchange *exchange, const Survey *survey, bool has_looked)
{
    const char *problem = has_looked ? survey->look.problem : "";
    uint64_t version =
        bytes_hash(buffer_bytes(&survey->lines), bytes_hash(bytes_of(problem), 0)) & VERSION_MASK;
    if ((!has_looked || version == survey->numbers[WAIT_VERSION]) && clock_now() < deadline_of(survey))
        return false;
    Buffer body = {0};
    buffer_printf(&body, "%" PRIu64 " %s\n", version, problem);
    buffer_add(&body, buffer_bytes(&survey->lines));
    exchange_reply(exchange, MHD_HTTP_OK, "text/plain", &body);
    return true;
}

static bool refuse_bad_id(Exchange *exchange, const Survey *survey)
{
    for (size_t i = WAIT_NUMBERS; i < survey->operands.count && !exchange->response; i++)
        if (!is_job_id(&survey->look.sources, bytes_of(survey->operands.items[i])))
            exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "id", "\"%.64s\" is not a job id.",
                            survey->operands.items[i]);
    return exchange->response;
}

static void look_and_survey(Exchange *exchange, Waiting *waiting)
{
    Survey *survey = waiting->survey;
    survey->look = job_sources_look_up(waiting->job_sources, &waiting->demand, NULL, NULL);
    survey->now = clock_now();
    const JobLookup *look = &survey->look;
    /* A roster from before a requeue would show the job's earlier end. */
    bool can_see = look->outcome == JOBS_READY && look->stamp >= waiting->demand.marks;
    if (look->outcome == JOBS_NO_SCHEDULER) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "%s", look->problem);
    } else if (can_see) {
        if (!refuse_bad_id(exchange, survey))
            errand_start(&survey->errand, exchange);
    } else if (!report(exchange, survey, look->outcome != JOBS_PENDING)) {
        if (look->outcome != JOBS_PENDING)
            waiting->demand.arrived = 0;
        exchange_wait(exchange, look->wait_list, earlier_of(look->due, deadline_of(survey)));
    }
}

static bool asks_for_more(const JobDemand *next, const JobDemand *last)
{
    return next->list_after > last->list_after || next->outcomes_after > last->outcomes_after;
}

static void go_on_from_survey(Exchange *exchange, Waiting *waiting)
{
    Survey *survey = waiting->survey;
    survey->errand.is_done = false;
    if (survey->errand.has_failed) {
        buffer_resize(&survey->lines, 0);
        if (!report(exchange, survey, false))
            exchange_wait(exchange, job_news(exchange->cache), clock_now() + SCHEDULER_LAG);
        return;
    }
    survey->errand.writes = false;
    bool is_behind =
        asks_for_more(&survey->next, &waiting->demand) || job_news_since(exchange->cache, survey->now);
    waiting->demand = survey->next;
    if (report(exchange, survey, true))
        return;
    if (is_behind)
        look_and_survey(exchange, waiting);
    else
        exchange_wait(exchange, job_news(exchange->cache), earlier_of(survey->due, deadline_of(survey)));
}

static void wait_for_jobs(Exchange *exchange)
{
    Waiting *waiting = exchange->state;
    if (!waiting->survey)
        begin(exchange, waiting);
    if (waiting->survey->errand.is_done)
        go_on_from_survey(exchange, waiting);
    else if (!waiting->survey->errand.is_running)
        look_and_survey(exchange, waiting);
}

static void release(Exchange *exchange)
{
    Waiting *waiting = exchange->state;
    job_sources_release(waiting->job_sources);
    errand_drop(waiting->survey ? &waiting->survey->errand : NULL);
}

const Route WAIT_ROUTE = {"POST",
                          CLI_WAIT_PATH,
                          .is_private = true,
                          .state_size = sizeof(Waiting),
                          .handle = wait_for_jobs,
                          .release = release};
