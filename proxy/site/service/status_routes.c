/* How the service is doing: in words for `qshield doctor` and `status`, and as JSON for those with a token.
 */
#include "common/commands.h"
#include "common/version.h"
#include "proxy/http/core/library.h"
#include "proxy/site/service/routes.h"
#include "proxy/site/service/service_state.h"

static const char *const ROLES[] = {
    [HOST_ALONE] = "alone", [HOST_LEADS] = "leads", [HOST_FOLLOWS] = "follows"};

static size_t count_owners(const Owners *owners)
{
    size_t count = 0;
    for (size_t i = 0; i < owners->count; i++)
        count += owners->items[i].count > 0;
    return count;
}

/* What any user may know. */
static json_t *public_status(const Service *service)
{
    const ClusterStates *states = &service->states;
    Duration gap = states->gap ? states->gap : collector_period(&service->collector);
    return json_pack("{s:s, s:s, s:s, s:f, s:o, s:b, s:b, s:b}", "version", QSHIELD_VERSION, "scheduler",
                     service->scheduler.dialect->name, "role", ROLES[hosts_role(service->hosts)], "gap",
                     in_seconds(gap), "age",
                     states->began ? json_real(in_seconds(clock_now() - states->began)) : json_null(),
                     "failing", service->collector.is_failing && !service->collector.is_relieved, "sees_jobs",
                     owners_jobs_of_others(&states->owners, service->scheduler.account) > 0, "public_jobs",
                     service->site.service.public_jobs);
}

/* The request tells of the caller's environment: `identity` is its cluster, and `known` its output identity.
 */
static void show_to_user(Exchange *exchange)
{
    const Scheduler *scheduler = &service_of(exchange)->scheduler;
    SiteRequest request;
    if (!site_decode_request(buffer_bytes(&exchange->body), &request)) {
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, NULL, "The body is not a proxy's request.");
        return;
    }
    json_t *status = public_status(service_of(exchange));
    bool is_same = strcmp(request.dialect, scheduler->dialect->name) == 0 &&
                   request.identity == cluster_of(scheduler->environment);
    uint64_t output = scheduler_output_identity(scheduler, scheduler->dialect->probe_program);
    json_object_set_new(status, "same_cluster", json_boolean(is_same));
    json_object_set_new(status, "same_output", json_boolean(is_same && request.known == output));
    exchange_reply_json(exchange, status);
}

static void show_to_portal(Exchange *exchange)
{
    const Service *service = service_of(exchange);
    const Owners *owners = &service->states.owners;
    AnswerCounts counts = answers_counts(service->answers);
    json_t *status = public_status(service);
    json_object_set_new(status, "watch",
                        json_pack("{s:I, s:I, s:I}", "lists", (json_int_t)service->collector.lists, "jobs",
                                  (json_int_t)owners->jobs, "users", (json_int_t)count_owners(owners)));
    json_object_set_new(status, "shared_answers",
                        json_pack("{s:I, s:I, s:I, s:I}", "formats", (json_int_t)counts.formats, "bytes",
                                  (json_int_t)counts.bytes, "given", (json_int_t)counts.given, "queries",
                                  (json_int_t)counts.queries));
    exchange_reply_json(exchange, status);
}

const Route SITE_STATUS_ROUTE = {"POST", SITE_STATUS_PATH, .is_private = true, .handle = show_to_user};
const Route SERVICE_ROUTE = {"GET", "/v1/service", .handle = show_to_portal};
