/* The routes about the proxy itself. None of them asks a scheduler. */
#include "proxy/base/version.h"
#include "proxy/cache/roster.h"
#include "proxy/http/asking.h"
#include "proxy/http/cli_request.h"
#include "proxy/http/job_json.h"
#include "proxy/http/library.h"
#include "proxy/http/routes.h"
#include "proxy/http/server_state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Takes over `value`. */
static void reply_with_json(Exchange *exchange, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    Buffer body = {0};
    buffer_printf(&body, "%s\n", text ? text : "null");
    exchange_reply(exchange, MHD_HTTP_OK, JSON_TYPE, &body);
    free(text);
    json_decref(value);
}

static void answer_ping(Exchange *exchange)
{
    exchange_reply(exchange, MHD_HTTP_NO_CONTENT, NULL, &(Buffer){0});
}

static void stop(Exchange *exchange)
{
    exchange_end_proxy(exchange);
    answer_ping(exchange);
}

static json_t *calls_json(const Stats *stats)
{
    json_t *calls = json_pack("{s:I}", "total", (json_int_t)stats->calls);
    for (CallEnding ending = 0; ending < CALL_ENDINGS; ending++)
        json_object_set_new(calls, CALL_ENDING_NAMES[ending],
                            json_integer((json_int_t)stats_calls_ended(stats, ending)));
    return calls;
}

static json_t *real_commands_json(const Stats *stats)
{
    json_t *commands = json_pack("{s:i}", "total", 0);
    json_t *total = json_object_get(commands, "total");
    for (RealEnding ending = 0; ending < REAL_ENDINGS; ending++) {
        json_int_t count = (json_int_t)stats->real_commands[ending];
        json_object_set_new(commands, REAL_ENDING_NAMES[ending], json_integer(count));
        json_integer_set(total, json_integer_value(total) + count);
    }
    return commands;
}

static void add_view(void *views, const ViewReport *view)
{
    json_array_append_new(views,
                          json_pack("{s:o, s:b, s:o, s:I}", "command", json_text(bytes_of(view->command)),
                                    "trusted", view->trusted, "reason",
                                    view->reason ? json_text(bytes_of(view->reason)) : json_null(), "jobs",
                                    (json_int_t)view->jobs));
}

static void show_status(Exchange *exchange)
{
    const Stats *stats = cache_stats(exchange->cache);
    const Settings *settings = cache_settings(exchange->cache);
    json_t *views = json_array();
    cache_each_view(exchange->cache, add_view, views);
    json_t *age = stats->refreshed ? json_real(in_seconds(clock_now() - stats->refreshed)) : json_null();
    json_t *budget = json_pack("{s:f, s:f, s:f}", "tokens", cache_tokens(exchange->cache), "rate",
                               settings->rate, "burst", settings->burst);
    reply_with_json(exchange, json_pack("{s:b, s:i, s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "running", true,
                                        "pid", (int)getpid(), "version", QSHIELD_VERSION, "directory",
                                        json_text(bytes_of(exchange->server->setup.runtime->path)), "age",
                                        age, "budget", budget, "calls", calls_json(stats), "real_commands",
                                        real_commands_json(stats), "views", views));
}

static void show_activity(Exchange *exchange)
{
    reply_with_json(exchange, activity_json(&exchange->server->activity, cache_stats(exchange->cache)));
}

static void refresh(Exchange *exchange)
{
    Duration forbidden = cache_end_round(exchange->cache);
    if (forbidden) {
        exchange_refuse(exchange, 429, NULL, "The site's min_interval allows no refresh for another %.0f s.",
                        in_seconds(forbidden) + 0.5);
        exchange_add_retry_after(exchange, forbidden);
        return;
    }
    roster_announce(exchange->cache);
    reply_with_json(exchange, json_pack("{s:b}", "refreshed", true));
}

static void set_up_dashboard(Exchange *exchange)
{
    Server *server = exchange->server;
    Words operands = {0};
    Viewpoint *viewpoint = viewpoint_of(exchange, &operands);
    Settings settings;
    viewpoint_settings(viewpoint, &settings);
    const char *address = operands.count ? operands.items[0] : settings.listen[0] ? settings.listen : "0";
    Buffer problem = {0};
    if (strcmp(address, CLI_DASHBOARD_CLOSE) == 0) {
        port_close(server);
        answer_ping(exchange);
    } else if (port_open(server, address, &problem)) {
        viewpoint_release(server->viewpoint);
        server->viewpoint = viewpoint_hold(viewpoint);
        cache_keep_alive(exchange->cache, settings.idle_exit);
        reply_with_json(exchange, json_pack("{s:s, s:s}", "address", server->port.address, "token",
                                            server->port.token.text));
    } else {
        exchange_refuse(exchange, MHD_HTTP_CONFLICT, NULL, "%s", buffer_text(&problem));
    }
    buffer_release(&problem);
    viewpoint_release(viewpoint);
    words_release(&operands);
}

const Route PING_ROUTE = {"GET", WIRE_PING_ROUTE, .is_private = true, .handle = answer_ping};
const Route STOP_ROUTE = {"POST", CLI_STOP_PATH, .is_private = true, .handle = stop};
const Route STATUS_ROUTE = {"GET", "/v1/status", .handle = show_status};
const Route ACTIVITY_ROUTE = {"GET", "/v1/activity", .handle = show_activity};
const Route REFRESH_ROUTE = {"POST", "/v1/refresh", .handle = refresh};
const Route DASHBOARD_ROUTE = {"POST", CLI_DASHBOARD_PATH, .is_private = true, .handle = set_up_dashboard};
