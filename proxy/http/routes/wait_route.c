/* The proxy's side of `qshield wait`; wait_report.h has the exchange. */
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_ids.h"
#include "proxy/http/routes/route_task.h"
#include "proxy/http/routes/routes.h"
#include "proxy/http/routes/wait_report.h"
#include "proxy/http/routes/wait_survey.h"

#include <inttypes.h>
#include <stdlib.h>

#define RETRY_PAUSE (2 * SECOND)
/* With a timeout of 0 the jobs are looked at once, if the scheduler answers within this time. */
#define ONLY_LOOK (15 * SECOND)
#define VERSION_MASK ((UINT64_C(1) << 56) - 1)

typedef struct {
    RouteTask task;
    Words operands;
    Survey survey;
} SurveyTask;

typedef struct {
    JobSources *job_sources;
    JobDemand demand;
    uint64_t version; /* that the command has */
    SurveyTask *surveying;
} Waiting;

static void take_survey(RouteTask *task, Store *store)
{
    survey_take(&((SurveyTask *)task)->survey, store);
}

static void release_survey(RouteTask *task)
{
    words_release(&((SurveyTask *)task)->operands);
    buffer_release(&((SurveyTask *)task)->survey.lines);
}

static void begin(Exchange *exchange, Waiting *waiting)
{
    SurveyTask *surveying = waiting->surveying = allocate(sizeof *surveying);
    surveying->task = (RouteTask){.work = take_survey, .release = release_survey};
    const Words *operands = &surveying->operands;
    waiting->job_sources = job_sources_of(exchange, &surveying->operands);
    if (operands->count <= WAIT_NUMBERS) {
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "id", "No job is named.");
        return;
    }
    uint64_t numbers[WAIT_NUMBERS];
    for (size_t i = 0; i < WAIT_NUMBERS; i++)
        numbers[i] = strtoull(operands->items[i], NULL, 10);
    surveying->survey =
        (Survey){.ids = (const char *const *)operands->items + WAIT_NUMBERS,
                 .id_count = operands->count - WAIT_NUMBERS,
                 .began = (Moment)numbers[WAIT_BEGAN],
                 .deadline = numbers[WAIT_DEADLINE] ? (Moment)numbers[WAIT_DEADLINE] : MOMENT_NEVER_DUE,
                 .is_first = !numbers[WAIT_FOLLOWING]};
    waiting->job_sources = job_sources_for_id(waiting->job_sources, bytes_of(surveying->survey.ids[0]));
    waiting->demand.is_following = waiting->demand.is_patient = numbers[WAIT_FOLLOWING];
    waiting->demand.details = NEED_STUCK;
    waiting->version = numbers[WAIT_VERSION];
}

static Moment deadline_of(const Survey *survey)
{
    bool looks_once = survey->deadline == survey->began;
    return looks_once && !survey->lines.size ? survey->deadline + ONLY_LOOK : survey->deadline;
}

/* Replies if there is news or no time left. */
static bool report(Exchange *exchange, const Waiting *waiting, bool has_looked)
{
    const Survey *survey = &waiting->surveying->survey;
    const char *problem = has_looked ? survey->look.problem : "";
    uint64_t version =
        bytes_hash(buffer_bytes(&survey->lines), bytes_hash(bytes_of(problem), 0)) & VERSION_MASK;
    if ((!has_looked || version == waiting->version) && clock_now() < deadline_of(survey))
        return false;
    Buffer body = {0};
    buffer_printf(&body, "%" PRIu64 " %s\n", version, problem);
    buffer_add(&body, buffer_bytes(&survey->lines));
    exchange_reply(exchange, MHD_HTTP_OK, "text/plain", &body);
    return true;
}

static bool refuse_bad_id(Exchange *exchange, const Survey *survey)
{
    for (size_t i = 0; i < survey->id_count && !exchange->response; i++)
        if (!is_job_id(&survey->look.sources, bytes_of(survey->ids[i])))
            exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "id", "\"%.64s\" is not a job id.",
                            survey->ids[i]);
    return exchange->response;
}

static void look_and_survey(Exchange *exchange, Waiting *waiting)
{
    Survey *survey = &waiting->surveying->survey;
    survey->now = clock_now();
    survey->look = job_sources_look_up(waiting->job_sources, &waiting->demand, NULL, NULL);
    const JobLookup *look = &survey->look;
    /* A job list from before a requeue would show the job's earlier end. */
    bool can_see = look->outcome == JOBS_READY && look->stamp >= waiting->demand.marks;
    if (look->outcome == JOBS_NO_SCHEDULER) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "%s", look->problem);
    } else if (can_see) {
        waiting->surveying->task.access = survey->is_first ? ACCESS_WRITE : ACCESS_READ;
        if (!refuse_bad_id(exchange, survey))
            route_task_start(&waiting->surveying->task, exchange);
    } else if (!report(exchange, waiting, look->outcome != JOBS_PENDING)) {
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
    Survey *survey = &waiting->surveying->survey;
    waiting->surveying->task.is_done = false;
    if (waiting->surveying->task.has_failed) {
        buffer_resize(&survey->lines, 0);
        if (!report(exchange, waiting, false))
            exchange_wait(exchange, job_news(exchange->cache), clock_now() + RETRY_PAUSE);
        return;
    }
    /* The first survey has only just noted what is wanted, so it is the second that is reported. */
    bool was_first = survey->is_first;
    bool is_behind =
        asks_for_more(&survey->next, &waiting->demand) || job_news_since(exchange->cache, survey->now);
    survey->is_first = false;
    waiting->demand = survey->next;
    if (was_first)
        buffer_resize(&survey->lines, 0);
    else if (report(exchange, waiting, true))
        return;
    if (was_first || is_behind)
        look_and_survey(exchange, waiting);
    else
        exchange_wait(exchange, job_news(exchange->cache), earlier_of(survey->due, deadline_of(survey)));
}

static void wait_for_jobs(Exchange *exchange)
{
    Waiting *waiting = exchange->state;
    if (!waiting->surveying)
        begin(exchange, waiting);
    if (exchange->response || waiting->surveying->task.is_running)
        return;
    if (waiting->surveying->task.is_done)
        go_on_from_survey(exchange, waiting);
    else
        look_and_survey(exchange, waiting);
}

static void release(Exchange *exchange)
{
    Waiting *waiting = exchange->state;
    job_sources_release(waiting->job_sources);
    route_task_drop(waiting->surveying ? &waiting->surveying->task : NULL);
}

const Route WAIT_ROUTE = {"POST",
                          CLI_WAIT_PATH,
                          .is_private = true,
                          .state_size = sizeof(Waiting),
                          .handle = wait_for_jobs,
                          .release = release};
