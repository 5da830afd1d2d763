/* What proxies ask on the socket. Any user of the host can send these, so the peer's uid alone says who asks.
 */
#include "common/commands.h"
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/site/service/routes.h"
#include "proxy/site/service/service_state.h"

/* The collector goes on for this long after a proxy last asked. */
#define DEMAND_LIFETIME MINUTE
#define MOST_CALLS_REPORTED UINT64_C(1000000)

typedef struct {
    SiteRequest request;
    AnswerDemand demand;
    size_t held_bytes;
} Visit;

static void reply_with(Exchange *exchange, SiteReply reply)
{
    Visit *visit = exchange->state;
    size_t size = reply.content.size;
    if (account_holds_reply(&service_of(exchange)->accounts, visit->demand.account, size))
        visit->held_bytes = size;
    else
        reply = (SiteReply){SITE_NOT_NOW, .content = bytes_of("too many large answers are unread")};
    reply.now = clock_now();
    Buffer body = {0};
    site_encode_reply(&reply, &body);
    exchange_reply(exchange, MHD_HTTP_OK, NULL, &body);
}

static void decline(Exchange *exchange, SiteOutcome outcome, const char *reason)
{
    reply_with(exchange,
               (SiteReply){outcome, .gap = service_of(exchange)->states.gap, .content = bytes_of(reason)});
}

static void wait_or_decline(Exchange *exchange, Moment until, const char *reason)
{
    Service *service = service_of(exchange);
    until = earlier_of(until, exchange->arrived + SITE_PATIENCE);
    if (((Visit *)exchange->state)->request.waits && clock_now() < until)
        service->wake_at = earlier_of(service->wake_at, until);
    else
        decline(exchange, SITE_NOT_NOW, reason);
}

/* NULL if the request has had its reply. */
static Visit *admit(Exchange *exchange)
{
    Service *service = service_of(exchange);
    Visit *visit = exchange->state;
    if (visit->demand.account)
        return visit;
    Account *account = account_of(&service->accounts, exchange->user);
    visit->demand = (AnswerDemand){&visit->request, account, exchange->arrived, false};
    if (!site_decode_request(buffer_bytes(&exchange->body), &visit->request))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, NULL,
                        "The body is not a proxy's request, of %d arguments at most.", SITE_MOST_ARGUMENTS);
    else
        account->calls +=
            visit->request.calls < MOST_CALLS_REPORTED ? visit->request.calls : MOST_CALLS_REPORTED;
    return exchange->response ? NULL : visit;
}

static bool is_our_scheduler(const Service *service, const SiteRequest *request)
{
    return strcmp(request->dialect, service->scheduler.dialect->name) == 0;
}

static void give_states(Exchange *exchange, const Visit *visit)
{
    const ClusterStates *states = &service_of(exchange)->states;
    const Owner *owner = owners_find(&states->owners, visit->demand.account->name);
    Buffer content = {0};
    for (size_t i = 0; owner->version != visit->request.known && i < owner->count; i++)
        site_add_state(&content, owner->jobs[i].key, owner->jobs[i].state);
    reply_with(exchange, (SiteReply){SITE_GIVEN, 0, states->began, states->gap, owner->version,
                                     buffer_bytes(&content), owner->changed});
    buffer_release(&content);
}

/* A list that is overdue by more than the patience is not waited for, so an outage delays nobody twice. */
static Moment next_states_by(const ClusterStates *states, Moment now)
{
    Moment due = later_of(states->began + states->gap, states->wanted_since);
    return due > now + SITE_PATIENCE ? 0 : due + SITE_PATIENCE;
}

static void answer_states(Exchange *exchange)
{
    Service *service = service_of(exchange);
    ClusterStates *states = &service->states;
    const Visit *visit = admit(exchange);
    if (!visit)
        return;
    if (!is_our_scheduler(service, &visit->request) ||
        visit->request.identity != cluster_of(service->scheduler.environment)) {
        decline(exchange, SITE_NOT_SHARED, "the service watches another cluster");
        return;
    }
    Moment now = clock_now();
    if (now >= states->wanted_until)
        states->wanted_since = now;
    states->wanted_until = now + DEMAND_LIFETIME;
    /* The scheduler may be hiding jobs from the service, unless it shows some that are not the service's. */
    if (!states->began || states->began < visit->request.oldest)
        wait_or_decline(exchange, next_states_by(states, now), "the states are not young enough");
    else if (!owners_jobs_of_others(&states->owners, service->scheduler.account))
        decline(exchange, SITE_NOT_NOW, "the service sees no user's jobs");
    else
        give_states(exchange, visit);
}

static void answer_call(Exchange *exchange)
{
    Service *service = service_of(exchange);
    Visit *visit = admit(exchange);
    if (!visit)
        return;
    if (!is_our_scheduler(service, &visit->request)) {
        decline(exchange, SITE_NOT_SHARED, "the service watches another scheduler");
        return;
    }
    Buffer content = {0};
    AnswerLookup lookup = answers_look_up(service->answers, &visit->demand, &content);
    if (lookup.outcome == SITE_GIVEN)
        reply_with(exchange, (SiteReply){SITE_GIVEN, 0, lookup.began, 0, lookup.kind,
                                         .content = buffer_bytes(&content)});
    else if (lookup.outcome == SITE_NOT_NOW)
        wait_or_decline(exchange, lookup.wait_until, lookup.reason);
    else
        decline(exchange, lookup.outcome, lookup.reason);
    buffer_release(&content);
}

static void answer_ping(Exchange *exchange)
{
    exchange_reply(exchange, MHD_HTTP_OK, NULL, &(Buffer){0});
}

static void release(Exchange *exchange)
{
    const Visit *visit = exchange->state;
    if (visit->held_bytes)
        account_drops_reply(&service_of(exchange)->accounts, visit->demand.account, visit->held_bytes);
}

#define VISIT .is_private = true, .state_size = sizeof(Visit), .release = release

const Route SITE_STATES_ROUTE = {"POST", SITE_STATES_PATH, VISIT, .handle = answer_states};
const Route SITE_ANSWER_ROUTE = {"POST", SITE_ANSWER_PATH, VISIT, .handle = answer_call};
const Route SITE_PING_ROUTE = {"POST", SITE_PING_PATH, .is_private = true, .handle = answer_ping};
