/* The routes about the proxy itself. None of them asks a scheduler. */
#include "proxy/cache/model/stats.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/cli_request.h"
#include "proxy/http/routes/routes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void answer_ping(Exchange *exchange)
{
    exchange_reply(exchange, MHD_HTTP_NO_CONTENT, NULL, &(Buffer){0});
}

static void stop(Exchange *exchange)
{
    exchange_end_proxy(exchange);
    answer_ping(exchange);
}

static void show_activity(Exchange *exchange)
{
    exchange_reply_json(exchange, activity_json(&exchange->server->activity, cache_stats(exchange->cache)));
}

static void refresh(Exchange *exchange)
{
    Duration forbidden = cache_expire(exchange->cache);
    if (forbidden) {
        exchange_refuse(exchange, 429, NULL, "The site's min_interval allows no refresh for another %.0f s.",
                        in_seconds(forbidden) + 0.5);
        exchange_add_retry_after(exchange, forbidden);
        return;
    }
    exchange_reply_json(exchange, json_pack("{s:b}", "refreshed", true));
}

/* `address` is empty if any will do; the port that a page may still be trying then goes first. */
static bool open_dashboard(Port *port, const char *address, Buffer *problem)
{
    if (!*address)
        port_reopen(port);
    return port_open(port, *address ? address : "0", problem) && port_remember(port, problem);
}

static void adopt_job_sources(Server *server, JobSources *job_sources)
{
    job_sources_release(server->job_sources);
    server->job_sources = job_sources_hold(job_sources);
    listener_wake_all(&server->port.listener);
}

static void set_up_dashboard(Exchange *exchange)
{
    Port *port = &exchange->server->port;
    Words operands = {0};
    JobSources *job_sources = job_sources_of(exchange, &operands);
    Settings settings;
    job_sources_settings(job_sources, &settings);
    const char *address = operands.count ? operands.items[0] : settings.listen;
    Buffer problem = {0};
    if (strcmp(address, CLI_DASHBOARD_CLOSE) == 0) {
        port_close(port);
        answer_ping(exchange);
    } else if (open_dashboard(port, address, &problem)) {
        adopt_job_sources(exchange->server, job_sources);
        cache_keep_alive(exchange->cache, settings.idle_exit);
        exchange_reply_json(exchange,
                            json_pack("{s:s, s:s}", "address", port->address, "token", port->token.text));
    } else {
        exchange_refuse(exchange, MHD_HTTP_CONFLICT, NULL, "%s", buffer_text(&problem));
    }
    buffer_release(&problem);
    job_sources_release(job_sources);
    words_release(&operands);
}

static void give_key(Exchange *exchange)
{
    exchange_reply_json(exchange, json_pack("{s:s}", "key", exchange->server->port.key.text));
}

const Route PING_ROUTE = {"GET", WIRE_PING_ROUTE, .is_private = true, .handle = answer_ping};
const Route STOP_ROUTE = {"POST", CLI_STOP_PATH, .is_private = true, .handle = stop};
const Route ACTIVITY_ROUTE = {"GET", "/v1/activity", .handle = show_activity};
const Route REFRESH_ROUTE = {"POST", "/v1/refresh", .handle = refresh};
const Route DASHBOARD_ROUTE = {"POST", CLI_DASHBOARD_PATH, .is_private = true, .handle = set_up_dashboard};
const Route PAGE_KEY_ROUTE = {"GET", "/page/key", .handle = give_key};
