/* What the proxy has done, and what holds it up. It asks no scheduler. */
#include "common/version.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/job_json.h"
#include "proxy/http/routes/routes.h"

#include <unistd.h>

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

static void add_view(void *views, const FormatReport *view)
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
    cache_each_format(exchange->cache, add_view, views);
    json_t *age = stats->refreshed ? json_real(in_seconds(clock_now() - stats->refreshed)) : json_null();
    json_t *budget = json_pack("{s:f, s:f, s:f}", "tokens", cache_tokens(exchange->cache), "rate",
                               settings->rate, "burst", settings->burst);
    exchange_reply_json(exchange, json_pack("{s:b, s:i, s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "running", true,
                                            "pid", (int)getpid(), "version", QSHIELD_VERSION, "directory",
                                            json_text(bytes_of(exchange->server->setup.runtime->path)), "age",
                                            age, "budget", budget, "calls", calls_json(stats),
                                            "real_commands", real_commands_json(stats), "views", views));
}

const Route STATUS_ROUTE = {"GET", "/v1/status", .handle = show_status};
