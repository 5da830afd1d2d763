#include "proxy/http/asking.h"

#include "proxy/cache/query.h"
#include "proxy/http/cli_request.h"
#include "proxy/http/job_json.h"
#include "proxy/http/server_state.h"

#include <inttypes.h>
#include <stdlib.h>

Viewpoint *viewpoint_of(const Exchange *exchange, Words *operands)
{
    if (!exchange->route->is_private)
        return viewpoint_hold(exchange->server->viewpoint);
    Words environment = {0};
    cli_request_decode(buffer_bytes(&exchange->body), operands, &environment);
    Viewpoint *viewpoint = viewpoint_open(exchange->cache, (const char *const *)environment.items);
    words_release(&environment);
    return viewpoint;
}

void add_freshness(Buffer *json, const Look *look)
{
    int64_t age = (clock_now() - look->stamp) / MILLISECOND;
    if (look->outcome == LOOK_READY)
        buffer_printf(json, "\"age\":%" PRId64 ".%03" PRId64, age / 1000, age % 1000);
    else
        buffer_add_text(json, "\"age\":null");
    buffer_add_text(json,
                    look->stale || look->outcome != LOOK_READY ? ",\"stale\":true" : ",\"stale\":false");
    buffer_add_text(json, look->problem[0] ? ",\"problem\":" : ",\"problem\":null");
    if (look->problem[0])
        add_json_string(json, bytes_of(look->problem));
}

typedef struct {
    Query query;
    Errand *errand;
} ErrandQuery;

static void run_errand(Query *query)
{
    Errand *errand = ((ErrandQuery *)query)->errand;
    if (errand->writes)
        query_begin_writing(query);
    else
        store_begin_reading(query->store);
    errand->work(errand, query->store);
    query->verdict = query_end_transaction(query) ? VERDICT_DATA : VERDICT_FAILED;
}

static void end_errand(Query *query)
{
    Errand *errand = ((ErrandQuery *)query)->errand;
    errand->is_running = false;
    errand->is_done = true;
    errand->has_failed = query->verdict != VERDICT_DATA;
    if (errand->exchange)
        exchange_wake(errand->exchange);
    else
        errand_drop(errand);
}

static const QueryKind ERRAND_QUERY = {
    .size = sizeof(ErrandQuery), .uses_store = true, .work = run_errand, .release = end_errand};

void errand_start(Errand *errand, Exchange *exchange)
{
    errand->exchange = exchange;
    errand->is_running = true;
    errand->is_done = false;
    Query *query = query_start(exchange->cache, &ERRAND_QUERY, NULL, NULL, COST_NONE, RANK_WHOLE);
    ((ErrandQuery *)query)->errand = errand;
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
