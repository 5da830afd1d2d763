/* The cluster's jobs by user, queue and state, and who polls most on this host: as JSON and for Prometheus.
 */
#include "common/memory.h"
#include "proxy/http/core/json_text.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/route_task.h"
#include "proxy/site/service/routes.h"
#include "proxy/site/service/service_state.h"

#include <inttypes.h>
#include <stdlib.h>

/* A scrape must not time out when the scheduler is slow, which is when it matters. */
#define PATIENCE (2 * SECOND)

typedef struct {
    char *user;
    char *queue;
    size_t counts[JOB_STATE_COUNT];
} Group;

typedef struct {
    RouteTask task;
    JobLookup lookup;
    Group *groups;
    size_t count;
    size_t capacity;
    NumberTable by_names;
} Grouping;

typedef struct {
    JobDemand demand;
    Grouping *grouping;
} Asking;

static bool count_job(void *context, const JobInfo *job)
{
    Grouping *grouping = context;
    uint64_t *place = numbers_put(&grouping->by_names, bytes_hash(job->queue, bytes_hash(job->user, 0)));
    if (!*place) {
        grouping->groups = make_room(grouping->groups, grouping->count, &grouping->capacity, sizeof(Group));
        grouping->groups[grouping->count++] = (Group){bytes_copy(job->user), bytes_copy(job->queue), {0}};
        *place = grouping->count;
    }
    grouping->groups[*place - 1].counts[job->state]++;
    return true;
}

static int by_names(const void *first, const void *second)
{
    const Group *a = first;
    const Group *b = second;
    int order = strcmp(a->user, b->user);
    return order ? order : strcmp(a->queue, b->queue);
}

static void group_jobs(RouteTask *task, Store *store)
{
    Grouping *grouping = (Grouping *)task;
    const Sources *sources = &grouping->lookup.sources;
    for (size_t i = 0; grouping->lookup.outcome == JOBS_READY && i < sources->count; i++)
        store_each_job(store, sources->items[i].id, &(JobFilter){.keys = ALL_KEYS}, count_job, grouping);
    if (grouping->count)
        qsort(grouping->groups, grouping->count, sizeof(Group), by_names);
}

static void release_grouping(RouteTask *task)
{
    Grouping *grouping = (Grouping *)task;
    for (size_t i = 0; i < grouping->count; i++) {
        free(grouping->groups[i].user);
        free(grouping->groups[i].queue);
    }
    free(grouping->groups);
    numbers_release(&grouping->by_names);
}

/* NULL while the exchange waits, or if it has been refused. */
static const Grouping *grouping_for(Exchange *exchange)
{
    Asking *asking = exchange->state;
    if (asking->grouping) {
        const RouteTask *task = &asking->grouping->task;
        if (task->has_failed)
            exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                            "The store could not be read. Try again.");
        return task->is_done && !task->has_failed ? asking->grouping : NULL;
    }
    asking->demand.is_following = true;
    JobLookup lookup = job_sources_look_up(exchange->server->job_sources, &asking->demand, NULL, NULL);
    Moment limit = exchange->arrived + PATIENCE;
    if (lookup.outcome == JOBS_PENDING && clock_now() < limit) {
        exchange_wait(exchange, lookup.wait_list, earlier_of(lookup.due, limit));
        return NULL;
    }
    asking->grouping = allocate(sizeof *asking->grouping);
    *asking->grouping =
        (Grouping){.task = {ACCESS_READ, .work = group_jobs, .release = release_grouping}, .lookup = lookup};
    route_task_start(&asking->grouping->task, exchange);
    return NULL;
}

static void add_groups(Buffer *json, const Grouping *grouping)
{
    for (size_t i = 0; i < grouping->count; i++) {
        const Group *group = &grouping->groups[i];
        buffer_add_text(json, i ? ",{\"user\":" : "{\"user\":");
        add_json_string(json, bytes_of(group->user));
        buffer_add_text(json, ",\"queue\":");
        add_json_string(json, bytes_of(group->queue));
        for (JobState state = 0; state < (JobState)JOB_STATE_COUNT; state++)
            buffer_printf(json, ",\"%s\":%zu", job_state_name(state), group->counts[state]);
        buffer_add_char(json, '}');
    }
}

static int by_calls(const void *first, const void *second)
{
    const Account *a = *(const Account *const *)first;
    const Account *b = *(const Account *const *)second;
    return a->calls != b->calls ? (a->calls < b->calls ? 1 : -1) : strcmp(a->name, b->name);
}

static void add_pollers(Buffer *json, const Accounts *accounts)
{
    const Account **sorted = allocate((accounts->count + 1) * sizeof *sorted);
    for (size_t i = 0; i < accounts->count; i++)
        sorted[i] = accounts->items[i];
    qsort((void *)sorted, accounts->count, sizeof *sorted, by_calls);
    for (size_t i = 0; i < accounts->count; i++) {
        buffer_add_text(json, i ? ",{\"user\":" : "{\"user\":");
        add_json_string(json, bytes_of(sorted[i]->name));
        buffer_printf(json,
                      ",\"calls\":%" PRIu64 ",\"requests\":%" PRIu64 ",\"refusals\":%" PRIu64
                      ",\"queries\":%" PRIu64 "}",
                      sorted[i]->calls, sorted[i]->requests, sorted[i]->refusals, sorted[i]->queries);
    }
    free((void *)sorted);
}

static void show_users(Exchange *exchange)
{
    const Grouping *grouping = grouping_for(exchange);
    if (!grouping)
        return;
    Buffer json = {0};
    buffer_add_text(&json, "{\"jobs\":[");
    add_groups(&json, grouping);
    buffer_add_text(&json, "],\"pollers\":[");
    add_pollers(&json, &service_of(exchange)->accounts);
    buffer_add_text(&json, "],");
    add_freshness(&json, &grouping->lookup);
    buffer_add_text(&json, "}\n");
    exchange_reply(exchange, MHD_HTTP_OK, JSON_TYPE, &json);
}

/* Prometheus drops a whole scrape for one byte that is not UTF-8, so all but plain ASCII is spelled out. */
static void add_label(Buffer *text, const char *before, const char *value)
{
    buffer_printf(text, "%s=\"", before);
    for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
        if (*c < ' ' || *c > '~' || strchr("\"\\%", *c))
            buffer_printf(text, "%%%02X", *c);
        else
            buffer_add_char(text, (char)*c);
    }
    buffer_add_char(text, '"');
}

static void add_heading(Buffer *text, const char *name, const char *type, const char *help)
{
    buffer_printf(text, "# HELP qshield_service_%s %s\n# TYPE qshield_service_%s %s\n", name, help, name,
                  type);
}

static void add_job_metrics(Buffer *text, const Grouping *grouping)
{
    add_heading(text, "jobs", "gauge", "The cluster's jobs.");
    for (size_t i = 0; i < grouping->count; i++) {
        const Group *group = &grouping->groups[i];
        for (JobState state = 0; state < (JobState)JOB_STATE_COUNT; state++) {
            if (!group->counts[state])
                continue;
            add_label(text, "qshield_service_jobs{user", group->user);
            add_label(text, ",queue", group->queue);
            buffer_printf(text, ",state=\"%s\"} %zu\n", job_state_name(state), group->counts[state]);
        }
    }
}

static void add_account_metric(Buffer *text, const Accounts *accounts, const char *name, const char *help,
                               size_t offset)
{
    add_heading(text, name, "counter", help);
    for (size_t i = 0; i < accounts->count; i++) {
        const Account *account = accounts->items[i];
        buffer_printf(text, "qshield_service_%s", name);
        add_label(text, "{user", account->name);
        buffer_printf(text, "} %" PRIu64 "\n",
                      *(const uint64_t *)(const void *)((const char *)account + offset));
    }
}

static void show_metrics(Exchange *exchange)
{
    const Service *service = service_of(exchange);
    const Grouping *grouping = grouping_for(exchange);
    if (!grouping)
        return;
    Buffer text = {0};
    add_job_metrics(&text, grouping);
    add_account_metric(&text, &service->accounts, "calls_total",
                       "Status calls on this host, as proxies report them.", offsetof(Account, calls));
    add_account_metric(&text, &service->accounts, "refusals_total",
                       "Requests that were past a user's limits.", offsetof(Account, refusals));
    add_heading(&text, "gap_seconds", "gauge", "How old the states of jobs get before they are renewed.");
    buffer_printf(&text, "qshield_service_gap_seconds %.3f\n", in_seconds(service->states.gap));
    add_heading(&text, "shared_answers_total", "counter", "Answers given to proxies.");
    buffer_printf(&text, "qshield_service_shared_answers_total %" PRIu64 "\n",
                  answers_counts(service->answers).given);
    exchange_reply(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &text);
}

static void release(Exchange *exchange)
{
    Grouping *grouping = ((Asking *)exchange->state)->grouping;
    route_task_drop(grouping ? &grouping->task : NULL);
}

#define ASKING .state_size = sizeof(Asking), .release = release

const Route USERS_ROUTE = {"GET", "/v1/users", ASKING, .handle = show_users};
const Route USER_METRICS_ROUTE = {"GET", "/metrics/service", ASKING, .handle = show_metrics};
