#include "proxy/http/routes/asking.h"

#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/job_ids.h"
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

JobSources *job_sources_for_id(JobSources *job_sources, Bytes id)
{
    Bytes cluster = cluster_in_id(id);
    if (!cluster.size)
        return job_sources;
    char *entry = formatted(CLUSTER_VARIABLE "=%.*s", BYTES_ARG(cluster));
    JobSources *other = job_sources_with(job_sources, entry);
    free(entry);
    job_sources_release(job_sources);
    return other;
}

JobLookup look_up_jobs(Exchange *exchange, JobSources *job_sources, JobDemand *demand, JobReader *read,
                       void *context)
{
    JobLookup look = job_sources_look_up(job_sources, demand, read, context);
    if (look.outcome == JOBS_PENDING) {
        exchange_wait(exchange, look.wait_list, look.due);
    } else if (look.outcome != JOBS_READY) {
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "%s", look.problem);
        exchange_add_retry_after(exchange, look.due - clock_now());
    }
    return look;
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
    buffer_add_text(json, look->partial_history ? ",\"partial_history\":true" : ",\"partial_history\":false");
}

void reply_with_freshness(Exchange *exchange, Buffer *json, const JobLookup *look)
{
    uint64_t version = bytes_hash(
        buffer_bytes(json), bytes_hash(bytes_of(look->problem), 2U * look->partial_history + look->stale));
    buffer_add_char(json, ',');
    add_freshness(json, look);
    buffer_add_text(json, "}\n");
    exchange_reply_tagged(exchange, JSON_TYPE, json, version);
}
