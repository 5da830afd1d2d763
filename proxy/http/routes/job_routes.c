/* A page of jobs, and their counts. */
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_ids.h"
#include "proxy/http/routes/listing.h"
#include "proxy/http/routes/route_task.h"
#include "proxy/http/routes/routes.h"
#include "proxy/http/routes/summary.h"

typedef void MemberWriter(Buffer *json, Store *store, const Sources *sources, const Selector *selector);

/* A filter may have to pass over every job. */
typedef struct {
    RouteTask task;
    MemberWriter *write;
    Selector selector;
    JobLookup look;
    Buffer json;
} Search;

typedef struct {
    JobSources *job_sources;
    JobDemand demand;
    Buffer json;
    Search *search;
} JobsRequest;

static void release(Exchange *exchange)
{
    JobsRequest *request = exchange->state;
    job_sources_release(request->job_sources);
    buffer_release(&request->json);
    route_task_drop(request->search ? &request->search->task : NULL);
}

static void read_summary(void *context, Store *store, const JobLookup *look)
{
    Buffer *json = context;
    buffer_set(json, bytes_of("{"));
    add_summary(json, store, &look->sources);
}

static void show_summary(Exchange *exchange)
{
    JobsRequest *request = exchange->state;
    if (!request->job_sources)
        request->job_sources = job_sources_of(exchange, NULL);
    request->demand.wants_history = request->demand.denies_no_job = true;
    JobLookup look =
        look_up_jobs(exchange, request->job_sources, &request->demand, read_summary, &request->json);
    if (look.outcome == JOBS_READY)
        reply_with_freshness(exchange, &request->json, &look);
}

static void run_search(RouteTask *task, Store *store)
{
    Search *search = (Search *)task;
    buffer_add_char(&search->json, '{');
    search->write(&search->json, store, &search->look.sources, &search->selector);
}

static void release_search(RouteTask *task)
{
    Search *search = (Search *)task;
    selector_release(&search->selector);
    buffer_release(&search->json);
}

static bool take_parameter(void *context, const char *name, Bytes value)
{
    Exchange *exchange = context;
    Search *search = ((JobsRequest *)exchange->state)->search;
    Buffer problem = {0};
    if (!selector_add(&search->selector, name, value, &problem))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, name, "%s", buffer_text(&problem));
    else if (search->write == add_steps && (search->selector.limit || search->selector.cursor_dialect))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, name,
                        "%s is for pages of jobs; steps come all at once", name);
    buffer_release(&problem);
    return !exchange->response;
}

static void begin_search(Exchange *exchange, JobsRequest *request, MemberWriter *write)
{
    Search *search = request->search = allocate(sizeof *search);
    search->task = (RouteTask){.access = ACCESS_READ, .work = run_search, .release = release_search};
    search->write = write;
    exchange_each_parameter(exchange, take_parameter, exchange);
    Words operands = {0};
    request->job_sources =
        job_sources_for_id(job_sources_of(exchange, &operands), buffer_bytes(&search->selector.id));
    words_release(&operands);
    /* Else each submit during a long listing would cost a refresh. */
    request->demand.is_following = search->selector.cursor_dialect;
    request->demand.details = write == add_job_list ? NEED_WAITING : NEED_NONE;
    request->demand.wants_history = true;
    request->demand.is_thorough = exchange->route->is_private;
}

static void start_search(Exchange *exchange, JobsRequest *request)
{
    Search *search = request->search;
    search->look = look_up_jobs(exchange, request->job_sources, &request->demand, NULL, NULL);
    if (search->look.outcome != JOBS_READY)
        return;
    Bytes id = buffer_bytes(&search->selector.id);
    if (id.size && !is_job_id(&search->look.sources, id))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "id", "id must be a job id, not \"%.*s\"",
                        BYTES_ARG(bytes_head(id, 64)));
    else
        route_task_start(&search->task, exchange);
}

static void search_jobs(Exchange *exchange, MemberWriter *write)
{
    JobsRequest *request = exchange->state;
    if (!request->search)
        begin_search(exchange, request, write);
    Search *search = request->search;
    if (exchange->response || search->task.is_running)
        return;
    if (!search->task.is_done)
        start_search(exchange, request);
    else if (search->task.has_failed)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                        "The store could not be read. Try again.");
    else
        reply_with_freshness(exchange, &search->json, &search->look);
}

static void list_jobs(Exchange *exchange)
{
    search_jobs(exchange, add_job_list);
}

static void list_steps(Exchange *exchange)
{
    search_jobs(exchange, add_steps);
}

#define JOBS_REQUEST .state_size = sizeof(JobsRequest), .release = release
#define SEARCH JOBS_REQUEST, .takes_query = true

const Route SUMMARY_ROUTE = {"GET", "/v1/summary", JOBS_REQUEST, .handle = show_summary};
const Route JOBS_ROUTE = {"GET", "/v1/jobs", SEARCH, .handle = list_jobs};
const Route STEPS_ROUTE = {"GET", "/v1/steps", SEARCH, .handle = list_steps};
const Route CLI_JOBS_ROUTE = {"POST", CLI_JOBS_PATH, SEARCH, .is_private = true, .handle = list_jobs};
const Route CLI_STEPS_ROUTE = {"POST", CLI_STEPS_PATH, SEARCH, .is_private = true, .handle = list_steps};
