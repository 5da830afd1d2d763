#include "proxy/http/routes/asking.h"

#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_json.h"

#include <inttypes.h>
#include <stdlib.h>

JobSources *job_sources_of(const Exchange *exchange, Words *operands)
{
    if (!exchange->route->is_private)
        return job_sources_hold(exchange->server->job_sources);
    Words environment = {0};
    cli_request_decode(buffer_bytes(&exchange->body), operands, &environment);
    JobSources *job_sources = job_sources_open(exchange->cache, (const char *const *)environment.items);
    words_release(&environment);
    return job_sources;
}

void add_freshness(Buffer *json, const JobLookup *look)
{
    int64_t age = (clock_now() - look->stamp) / MILLISECOND;
    if (look->outcome == JOBS_READY)
        buffer_printf(json, "\"age\":%" PRId64 ".%03" PRId64, age / 1000, age % 1000);
    else
        buffer_add_text(json, "\"age\":null");
    buffer_add_text(json,
                    look->stale || look->outcome != JOBS_READY ? ",\"stale\":true" : ",\"stale\":false");
    buffer_add_text(json, look->problem[0] ? ",\"problem\":" : ",\"problem\":null");
    if (look->problem[0])
        add_json_string(json, bytes_of(look->problem));
}

static void run_errand(void *context, Store *store)
{
    Errand *errand = context;
    errand->work(errand, store);
}

static void end_errand(void *context, bool succeeded)
{
    Errand *errand = context;
    errand->is_running = false;
    errand->is_done = true;
    errand->has_failed = !succeeded;
    if (errand->exchange)
        exchange_wake(errand->exchange);
    else
        errand_drop(errand);
}

void errand_start(Errand *errand, Exchange *exchange)
{
    errand->exchange = exchange;
    errand->is_running = true;
    errand->is_done = false;
    cache_offload(exchange->cache,
                  (Offload){errand->writes ? ACCESS_WRITE : ACCESS_READ, run_errand, end_errand, errand});
}

void errand_drop(Errand *errand)
{
    if (!errand)
        return;
    errand->exchange = NULL;
    if (errand->is_running)
        return;
    errand->release(errand);
    free(errand);
}
