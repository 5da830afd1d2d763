/* Charges a user's budget in Redis for a proxy, which has no password. The site's file gives the limits. */
#include "common/memory.h"
#include "proxy/cache/run/shared_budget.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/route_task.h"
#include "proxy/site/service/routes.h"
#include "proxy/site/service/service_state.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    RouteTask task;
    Account *account;
    uid_t uid;
    char *user;
    const char *redis;
    Spending spending;
    bool is_free;
    Duration since_floor; /* 0 unless the proxy claims its one command an interval */

    bool has_answered;
    bool used_floor;
    SharedVerdict verdict;
} Charge;

static void run_charge(RouteTask *task, Store *store)
{
    Charge *charge = (Charge *)task;
    (void)store;
    Settings settings;
    SettingsSources *sources = settings_open_at(SITE_FILE, 0, charge->uid, SITE_FILE_ALONE);
    settings_resolve(sources, NULL, NULL, &settings);
    settings_close(sources);
    snprintf(settings.shared_budget, sizeof settings.shared_budget, "%s", charge->redis);
    SharedRequest request = {charge->user, charge->spending, charge->since_floor >= settings.interval};
    Buffer cause = {0};
    if (!charge->is_free)
        charge->verdict = shared_budget_take(&settings, &request);
    charge->has_answered =
        charge->is_free ? shared_budget_check(&settings, &cause) : !shared_budget_is_down();
    charge->used_floor = request.is_floor && !charge->verdict.wait;
    buffer_release(&cause);
}

static void end_charge(RouteTask *task)
{
    Charge *charge = (Charge *)task;
    charge->account->claims_floor &= !charge->since_floor;
    if (charge->used_floor)
        charge->account->floor_used = clock_now();
    free(charge->user);
}

static void reply_with(Exchange *exchange, SiteReply reply)
{
    Buffer body = {0};
    reply.now = clock_now();
    site_encode_reply(&reply, &body);
    exchange_reply(exchange, MHD_HTTP_OK, NULL, &body);
}

static Charge *start_charge(Exchange *exchange, const SiteRequest *request)
{
    Service *service = service_of(exchange);
    Account *account = account_of(&service->accounts, exchange->user);
    bool claims_floor = strcmp(request->command, SITE_CHARGE_FLOOR) == 0 && !account->claims_floor;
    account->claims_floor |= claims_floor;
    Charge *charge = allocate(sizeof *charge);
    *charge = (Charge){{ACCESS_NONE, run_charge, .release = end_charge},
                       account,
                       account->uid,
                       duplicate(account->name),
                       service->redis,
                       .spending = (Spending)request->known,
                       .is_free = strcmp(request->command, SITE_CHARGE_NOTHING) == 0,
                       .since_floor = claims_floor ? clock_now() - account->floor_used : 0};
    route_task_start(&charge->task, exchange);
    return charge;
}

static void give_verdict(Exchange *exchange, const Charge *charge)
{
    const char *limit = charge->verdict.limit.name;
    if (charge->has_answered)
        reply_with(exchange, (SiteReply){SITE_GIVEN, .gap = charge->verdict.wait,
                                         .version = limit && strcmp(limit, "site_rate") == 0});
    else
        reply_with(exchange, (SiteReply){SITE_NOT_NOW, .content = bytes_of("it cannot reach Redis")});
}

static void answer_budget(Exchange *exchange)
{
    Charge **charge = exchange->state;
    SiteRequest request;
    if (*charge && (*charge)->task.is_done)
        give_verdict(exchange, *charge);
    else if (*charge)
        return;
    else if (!site_decode_request(buffer_bytes(&exchange->body), &request) || request.known > SPEND_WATCH)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, NULL, "The body is not a proxy's request.");
    else if (!service_of(exchange)->redis)
        reply_with(exchange,
                   (SiteReply){SITE_NOT_SHARED, .content = bytes_of("it has no " SECRETS_FOLDER "/redis")});
    else if (hosts_are_cut_off(service_of(exchange)->hosts))
        give_verdict(exchange, &(Charge){0});
    else
        *charge = start_charge(exchange, &request);
}

static void release(Exchange *exchange)
{
    route_task_drop(*(RouteTask **)exchange->state);
}

const Route SITE_BUDGET_ROUTE = {"POST",
                                 SITE_BUDGET_PATH,
                                 .is_private = true,
                                 .state_size = sizeof(Charge *),
                                 .handle = answer_budget,
                                 .release = release};
