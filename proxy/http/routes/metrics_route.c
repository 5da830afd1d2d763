/* Prometheus's text format. Label values are our own names or cleaned ones, so none needs escaping. */
#include "common/version.h"
#include "proxy/cache/cache.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/listing.h"
#include "proxy/http/routes/routes.h"

#include <inttypes.h>

/* A scrape must not time out when the scheduler is slow, which is when it matters. */
#define SCRAPE_PATIENCE (2 * SECOND)

typedef struct {
    JobSources *job_sources;
    JobDemand demand;
    size_t counts[JOB_STATE_COUNT];
} Scrape;

static void add_heading(Buffer *text, const char *name, const char *type, const char *help)
{
    buffer_printf(text, "# HELP qshield_%s %s\n# TYPE qshield_%s %s\n", name, help, name, type);
}

static void add_gauge(Buffer *text, const char *name, const char *help, double value)
{
    add_heading(text, name, "gauge", help);
    buffer_printf(text, "qshield_%s %.9g\n", name, value);
}

static void add_counters(Buffer *text, const Stats *stats)
{
    add_heading(text, "calls_total", "counter", "Status calls through the shims.");
    for (const CommandStats *row = stats->commands; row < stats->commands + STATS_COMMANDS && row->command;
         row++)
        for (CallEnding ending = 0; ending < CALL_ENDINGS; ending++)
            buffer_printf(text, "qshield_calls_total{command=\"%s\",outcome=\"%s\"} %" PRIu64 "\n",
                          row->command, CALL_ENDING_NAMES[ending], row->endings[ending]);
    add_heading(text, "real_commands_total", "counter", "Status commands that reached the scheduler.");
    for (RealEnding ending = 0; ending < REAL_ENDINGS; ending++)
        buffer_printf(text, "qshield_real_commands_total{outcome=\"%s\"} %" PRIu64 "\n",
                      REAL_ENDING_NAMES[ending], stats->real_commands[ending]);
}

static void add_refreshes(Buffer *text, const Stats *stats)
{
    static const char NAME[] = "qshield_refresh_duration_seconds";
    add_heading(text, "refresh_duration_seconds", "histogram", "How long refreshes took.");
    for (size_t i = 0; i < STATS_BUCKETS; i++)
        buffer_printf(text, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", NAME, in_seconds(STATS_BUCKET_BOUNDS[i]),
                      stats->refreshes_within[i]);
    buffer_printf(text, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.6f\n%s_count %" PRIu64 "\n", NAME,
                  stats->refreshes, NAME, in_seconds(stats->refresh_time), NAME, stats->refreshes);
    if (stats->refreshed)
        add_gauge(text, "age_seconds", "Time since the latest good refresh began.",
                  in_seconds(clock_now() - stats->refreshed));
}

static void add_budget(Buffer *text, Cache *cache)
{
    const Settings *settings = cache_settings(cache);
    add_gauge(text, "budget_tokens", "Real commands that could start now.", cache_tokens(cache));
    add_gauge(text, "budget_burst_tokens", "The most that the budget saves up.", settings->burst);
    add_gauge(text, "budget_tokens_per_second", "What the budget gains.", settings->rate / 60);
    add_gauge(text, "commands_waiting", "Real commands that wait for a token.",
              (double)cache_commands_waiting(cache));
}

/* The series of one metric must stay together. */
typedef struct {
    Buffer calls;
    Buffer real_commands;
    Buffer waited;
} CallerSeries;

static void add_caller(void *context, const ProgramUsage *row)
{
    CallerSeries *series = context;
    buffer_printf(&series->calls, "qshield_caller_calls_total{program=\"%s\"} %" PRIu64 "\n", row->program,
                  row->calls);
    buffer_printf(&series->real_commands, "qshield_caller_real_commands_total{program=\"%s\"} %" PRIu64 "\n",
                  row->program, row->real_commands);
    buffer_printf(&series->waited, "qshield_caller_waited_seconds_total{program=\"%s\"} %.3f\n", row->program,
                  in_seconds(row->waited));
}

static void add_family(Buffer *text, const char *name, const char *help, Buffer *series)
{
    add_heading(text, name, "counter", help);
    buffer_add(text, buffer_bytes(series));
    buffer_release(series);
}

static void add_callers(Buffer *text, Usage *usage)
{
    CallerSeries series = {0};
    usage_each_program(usage, add_caller, &series);
    add_family(text, "caller_calls_total", "Status calls of each calling program.", &series.calls);
    add_family(text, "caller_real_commands_total", "Real commands that it caused.", &series.real_commands);
    add_family(text, "caller_waited_seconds_total", "Time that it waited for answers.", &series.waited);
}

static void add_jobs(Buffer *text, const Scrape *scrape, const JobLookup *look)
{
    add_gauge(text, "jobs_stale", "1 if the list of jobs is overdue or missing.",
              look->outcome != JOBS_READY || look->stale);
    if (look->outcome != JOBS_READY)
        return;
    add_gauge(text, "jobs_age_seconds", "Age of the list of jobs.", in_seconds(clock_now() - look->stamp));
    add_heading(text, "jobs", "gauge", "The user's jobs.");
    for (JobState state = 0; state < (JobState)JOB_STATE_COUNT; state++)
        buffer_printf(text, "qshield_jobs{state=\"%s\"} %zu\n", job_state_name(state), scrape->counts[state]);
}

static void read_counts(void *context, Store *store, const JobLookup *look)
{
    count_jobs(store, &look->sources, ((Scrape *)context)->counts);
}

static void show_metrics(Exchange *exchange)
{
    Scrape *scrape = exchange->state;
    if (!scrape->job_sources)
        scrape->job_sources = job_sources_of(exchange, NULL);
    /* Submits show within the interval, so that a short scrape interval costs no more queries. */
    scrape->demand.is_following = true;
    scrape->demand.needs_no_watch = true;
    JobLookup look = job_sources_look_up(scrape->job_sources, &scrape->demand, read_counts, scrape);
    Moment limit = exchange->arrived + SCRAPE_PATIENCE;
    if (look.outcome == JOBS_PENDING && clock_now() < limit) {
        exchange_wait(exchange, look.wait_list, earlier_of(look.due, limit));
        return;
    }
    Buffer text = {0};
    add_heading(&text, "build_info", "gauge", "The version of the proxy.");
    buffer_add_text(&text, "qshield_build_info{version=\"" QSHIELD_VERSION "\"} 1\n");
    add_counters(&text, cache_stats(exchange->cache));
    add_refreshes(&text, cache_stats(exchange->cache));
    add_budget(&text, exchange->cache);
    add_callers(&text, cache_usage(exchange->cache));
    add_jobs(&text, scrape, &look);
    exchange_reply(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &text);
}

static void release(Exchange *exchange)
{
    job_sources_release(((Scrape *)exchange->state)->job_sources);
}

const Route METRICS_ROUTE = {"GET", "/metrics", .state_size = sizeof(Scrape), .handle = show_metrics,
                             .release = release};
