/* A job, a page of jobs, and their counts. */
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/listing.h"
#include "proxy/http/routes/routes.h"

/* A filter may have to pass over every job. */
typedef struct {
    Errand errand;
    Selector selector;
    JobLookup look;
    Buffer json;
} PageErrand;

typedef struct {
    Exchange *exchange;
    JobSources *job_sources;
    JobDemand demand;
    Buffer json;
    OneJob found;
    PageErrand *page;
} Asking;

static void release(Exchange *exchange)
{
    Asking *asking = exchange->state;
    job_sources_release(asking->job_sources);
    buffer_release(&asking->json);
    errand_drop(asking->page ? &asking->page->errand : NULL);
}

/* Unless the outcome is JOBS_READY, the exchange waits or has been refused. */
static JobLookup look_at_jobs(Exchange *exchange, JobReader *read)
{
    Asking *asking = exchange->state;
    asking->exchange = exchange;
    if (!asking->job_sources) {
        Words operands = {0};
        asking->job_sources = job_sources_of(exchange, &operands);
        words_release(&operands);
    }
    buffer_set(&asking->json, bytes_of("{"));
    JobLookup look = job_sources_look_up(asking->job_sources, &asking->demand, read, asking);
    if (look.outcome == JOBS_PENDING) {
        exchange_wait(exchange, look.wait_list, look.due);
    } else if (look.outcome != JOBS_READY) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "%s", look.problem);
        exchange_add_retry_after(exchange, look.due - clock_now());
    }
    return look;
}

/* `json` is an object that is still open. Its age alone does not change the tag. */
static void reply_with_freshness(Exchange *exchange, Buffer *json, const JobLookup *look)
{
    uint64_t version = bytes_hash(buffer_bytes(json), bytes_hash(bytes_of(look->problem), look->stale));
    buffer_add_char(json, ',');
    add_freshness(json, look);
    buffer_add_text(json, "}\n");
    exchange_reply_tagged(exchange, JSON_TYPE, json, version);
}

static void read_job(void *context, Store *store, const JobLookup *look)
{
    Asking *asking = context;
    buffer_reserve(&asking->json, 500);
    asking->found = add_one_job(&asking->json, store, &look->sources, bytes_of(asking->exchange->operand));
}

static void show_job(Exchange *exchange)
{
    Asking *asking = exchange->state;
    JobLookup look = look_at_jobs(exchange, read_job);
    const char *id = exchange->operand;
    if (look.outcome != JOBS_READY)
        return;
    if (asking->found == ONE_JOB_FOUND)
        reply_with_freshness(exchange, &asking->json, &look);
    else if (asking->found == ONE_JOB_IS_ARRAY)
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL,
                        "%.64s is an array; /v1/jobs?id=%.64s lists its tasks.", id, id);
    else if (!is_job_id(&look.sources, bytes_of(id)))
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "id", "\"%.64s\" is not a job id.", id);
    /* The job may be newer than the roster. */
    else if (look.stale)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "Job %.64s is not known. %s", id,
                        look.problem);
    else
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL,
                        "You had no job %.64s when the scheduler was asked, %.0f s ago.", id,
                        in_seconds(clock_now() - look.stamp));
}

static void read_summary(void *context, Store *store, const JobLookup *look)
{
    add_summary(&((Asking *)context)->json, store, &look->sources);
}

static void show_summary(Exchange *exchange)
{
    JobLookup look = look_at_jobs(exchange, read_summary);
    if (look.outcome == JOBS_READY)
        reply_with_freshness(exchange, &((Asking *)exchange->state)->json, &look);
}

static void read_page(Errand *errand, Store *store)
{
    PageErrand *page = (PageErrand *)errand;
    buffer_add_char(&page->json, '{');
    add_job_list(&page->json, store, &page->look.sources, &page->selector);
}

static void release_page(Errand *errand)
{
    PageErrand *page = (PageErrand *)errand;
    selector_release(&page->selector);
    buffer_release(&page->json);
}

static bool take_parameter(void *context, const char *name, Bytes value)
{
    Exchange *exchange = context;
    Buffer problem = {0};
    if (!selector_add(&((Asking *)exchange->state)->page->selector, name, value, &problem))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, name, "%s", buffer_text(&problem));
    buffer_release(&problem);
    return !exchange->response;
}

static void start_page(Exchange *exchange, PageErrand *page)
{
    page->look = look_at_jobs(exchange, NULL);
    if (page->look.outcome != JOBS_READY)
        return;
    Bytes id = buffer_bytes(&page->selector.id);
    if (id.size && !is_job_id(&page->look.sources, id))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, "id", "id must be a job id, not \"%.*s\"",
                        BYTES_ARG(bytes_head(id, 64)));
    else
        errand_start(&page->errand, exchange);
}

static void list_jobs(Exchange *exchange)
{
    Asking *asking = exchange->state;
    if (!asking->page) {
        asking->page = allocate(sizeof *asking->page);
        asking->page->errand = (Errand){.work = read_page, .release = release_page};
        exchange_each_parameter(exchange, take_parameter, exchange);
        /* Else each submit during a long listing would cost a refresh. */
        asking->demand.is_following = asking->page->selector.cursor_dialect;
    }
    PageErrand *page = asking->page;
    if (exchange->response || page->errand.is_running)
        return;
    if (!page->errand.is_done)
        start_page(exchange, page);
    else if (page->errand.has_failed)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                        "The store could not be read. Try again.");
    else
        reply_with_freshness(exchange, &page->json, &page->look);
}

#define ASKING .state_size = sizeof(Asking), .release = release

const Route JOB_ROUTE = {"GET", "/v1/jobs/*", ASKING, .handle = show_job};
const Route SUMMARY_ROUTE = {"GET", "/v1/summary", ASKING, .handle = show_summary};
const Route JOBS_ROUTE = {"GET", "/v1/jobs", ASKING, .takes_query = true, .handle = list_jobs};
const Route CLI_JOBS_ROUTE = {
    "POST", CLI_JOBS_PATH, ASKING, .is_private = true, .takes_query = true, .handle = list_jobs};
