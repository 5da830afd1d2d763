/* What the proxy has done, and what holds it up. It asks no scheduler. */
#include "common/version.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/job_json.h"
#include "proxy/http/routes/routes.h"

#include <unistd.h>

#define HANGS_AFTER (3 * SECOND)
/* With nobody asking, nothing tells that an outage has ended. */
#define FORGET_FAILURE_AFTER (10 * MINUTE)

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

static json_t *text_or_null(const char *text)
{
    return text && *text ? json_text(bytes_of(text)) : json_null();
}

static json_t *seconds_since(Moment moment)
{
    return moment ? json_real(in_seconds(clock_now() - moment)) : json_null();
}

static json_t *throttling_json(const Cache *cache)
{
    const Throttling *throttling = &cache_stats(cache)->throttling;
    return json_pack("{s:I, s:I, s:f, s:o, s:o, s:o}", "waiting", (json_int_t)cache_commands_waiting(cache),
                     "delayed", (json_int_t)throttling->calls, "seconds", in_seconds(throttling->waited),
                     "age", seconds_since(throttling->latest), "limit", text_or_null(throttling->limit),
                     "program", text_or_null(throttling->heaviest.text));
}

static void add_outage(json_t *outages, const char *command, Moment since, const char *cause)
{
    json_array_append_new(outages, json_pack("{s:s, s:o, s:o}", "command", command, "seconds",
                                             seconds_since(since), "cause", text_or_null(cause)));
}

static json_t *outages_json(const Cache *cache)
{
    json_t *outages = json_array();
    const Stats *stats = cache_stats(cache);
    for (const CommandStats *row = stats->commands; row < stats->commands + STATS_COMMANDS; row++)
        if (row->failing_since && clock_now() - row->failed < FORGET_FAILURE_AFTER)
            add_outage(outages, row->command, row->failing_since, row->cause);
    Moment began = 0;
    const char *running = cache_longest_running(cache, &began);
    if (running && clock_now() - began > HANGS_AFTER)
        add_outage(outages, running, began, "a real command is still running");
    return outages;
}

static void add_program(void *programs, const ProgramUsage *usage)
{
    json_array_append_new(programs,
                          json_pack("{s:o, s:I, s:I, s:f}", "program", json_text(bytes_of(usage->program)),
                                    "calls", (json_int_t)usage->calls, "real_commands",
                                    (json_int_t)usage->real_commands, "waited", in_seconds(usage->waited)));
}

static void show_status(Exchange *exchange)
{
    Cache *cache = exchange->cache;
    const Stats *stats = cache_stats(cache);
    const Settings *settings = cache_settings(cache);
    json_t *views = json_array();
    json_t *programs = json_array();
    cache_each_format(cache, add_view, views);
    usage_each_program(cache_usage(cache), add_program, programs);
    json_t *budget =
        json_pack("{s:f, s:f, s:f, s:f, s:f}", "tokens", cache_tokens(cache), "rate", settings->rate, "burst",
                  settings->burst, "pass_rate", settings->pass_rate, "pass_burst", settings->pass_burst);
    json_t *status =
        json_pack("{s:b, s:i, s:s, s:o, s:o, s:o}", "running", true, "pid", (int)getpid(), "version",
                  QSHIELD_VERSION, "directory", json_text(bytes_of(exchange->server->setup.runtime->path)),
                  "age", seconds_since(stats->refreshed), "budget", budget);
    json_object_set_new(status, "calls", calls_json(stats));
    json_object_set_new(status, "real_commands", real_commands_json(stats));
    json_object_set_new(status, "views", views);
    json_object_set_new(status, "throttling", throttling_json(cache));
    json_object_set_new(status, "outages", outages_json(cache));
    json_object_set_new(status, "programs", programs);
    exchange_reply_json(exchange, status);
}

const Route STATUS_ROUTE = {"GET", "/v1/status", .handle = show_status};
