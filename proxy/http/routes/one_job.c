#include "proxy/http/routes/one_job.h"

#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/asking.h"
#include "proxy/http/routes/job_ids.h"
#include "proxy/http/routes/job_json.h"
#include "store/jobs_details.h"
#include "store/jobs_outcomes.h"

typedef struct {
    FoundJob *found;
    const Dialect *dialect;
    JobKey key;
} Finding;

/* Keys sort so that a job comes before any task of its number. */
static bool take_first(void *context, const JobInfo *job)
{
    const Finding *finding = context;
    FoundJob *found = finding->found;
    if (job->key != finding->key) {
        found->kind = FOUND_ARRAY;
        buffer_set(&found->json, job->id);
        return false;
    }
    found->kind = FOUND_JOB;
    found->state = job->state;
    buffer_set(&found->stdout_path, job->stdout_path);
    buffer_set(&found->stderr_path, job->stderr_path);
    buffer_resize(&found->json, 0);
    buffer_reserve(&found->json, 1000);
    buffer_add_char(&found->json, '{');
    add_job_members(&found->json, finding->dialect->name, job);
    return false;
}

void find_job(FoundJob *found, Store *store, const Sources *sources, Bytes id, bool with_old)
{
    found->kind = FOUND_NOTHING;
    found->need = NEED_NONE;
    for (size_t i = 0; i < sources->count && found->kind != FOUND_JOB; i++) {
        const Source *source = &sources->items[i];
        JobKey key = key_of_id(source->dialect, id);
        if (key == JOB_NONE)
            continue;
        DetailsNeed need = store_first_job(store, source->id, keys_meant_by(key), with_old, take_first,
                                           &(Finding){found, source->dialect, key});
        if (found->kind == FOUND_JOB && source->dialect->details_command)
            found->need = need;
    }
}

/* Notes in the store what is wanted, so that the requests for many jobs share their queries. */
typedef struct {
    RouteTask task;
    Sources sources;
    JobKey keys[MOST_SOURCES];
    bool is_unknown;
    Moment now;
} Asking;

static void note_wants(RouteTask *task, Store *store)
{
    const Asking *asking = (const Asking *)task;
    for (size_t i = 0; i < asking->sources.count; i++) {
        SourceId source = asking->sources.items[i].id;
        JobKey key = asking->keys[i];
        if (key == JOB_NONE)
            continue;
        if (asking->is_unknown)
            store_seek_outcome(store, source, key, asking->now);
        store_ask_details(store, source, (KeyRange){key, key}, NEED_USAGE);
    }
}

static void ask_for_more(OneJob *one, Exchange *exchange)
{
    Asking *asking = allocate(sizeof *asking);
    *asking = (Asking){.task = {.access = ACCESS_WRITE, .work = note_wants},
                       .sources = one->look.sources,
                       .is_unknown = one->found.kind == FOUND_NOTHING,
                       .now = clock_now()};
    for (size_t i = 0; i < asking->sources.count; i++)
        asking->keys[i] = key_of_id(asking->sources.items[i].dialect, buffer_bytes(&one->id));
    if (one->found.kind == FOUND_NOTHING || one->found.state == JOB_ENDED)
        one->demand.outcomes_after = asking->now;
    one->asking = &asking->task;
    route_task_start(one->asking, exchange);
}

static void read_job(void *context, Store *store, const JobLookup *look)
{
    OneJob *one = context;
    find_job(&one->found, store, &look->sources, buffer_bytes(&one->id), one->searches_history);
}

static void begin(OneJob *one, const Exchange *exchange)
{
    Words operands = {0};
    JobSources *job_sources = job_sources_of(exchange, &operands);
    one->demand.denies_no_job = true;
    one->demand.is_thorough = exchange->route->is_private;
    one->searches_history = exchange->route->is_private;
    buffer_set(&one->id, bytes_of(operands.count ? operands.items[0] : exchange->operand));
    one->job_sources = job_sources_for_id(job_sources, buffer_bytes(&one->id));
    words_release(&operands);
}

static void refuse(const OneJob *one, Exchange *exchange)
{
    const char *id = buffer_text(&one->id);
    if (one->found.kind == FOUND_ARRAY && one->searches_history)
        exchange_refuse(exchange, MHD_HTTP_CONFLICT, NULL,
                        "%.64s is an array; name one of its tasks, such as %.64s.", id,
                        buffer_text(&one->found.json));
    else if (one->found.kind == FOUND_ARRAY)
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL,
                        "%.64s is an array; /v1/jobs?id=%.64s lists its tasks.", id, id);
    else if (!is_job_id(&one->look.sources, bytes_of(id)))
        exchange_refuse(exchange, one->searches_history ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_NOT_FOUND, "id",
                        "\"%.64s\" is not a job id.", id);
    /* The job may be newer than the job list. */
    else if (one->look.stale)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, "Job %.64s is not known. %s", id,
                        one->look.problem);
    else
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL,
                        "You had no job %.64s when the scheduler was asked, %.0f s ago.", id,
                        in_seconds(clock_now() - one->look.stamp));
}

static bool look(OneJob *one, Exchange *exchange, DetailsNeed details)
{
    one->demand.details = details;
    one->look = look_up_jobs(exchange, one->job_sources, &one->demand, read_job, one);
    return one->look.outcome == JOBS_READY;
}

static bool is_worth_asking(const OneJob *one)
{
    const FoundJob *found = &one->found;
    bool is_unsettled = found->kind == FOUND_NOTHING ? is_job_id(&one->look.sources, buffer_bytes(&one->id))
                                                     : found->kind == FOUND_JOB && found->state == JOB_ENDED;
    return (found->need && found->need != NEED_ASKED) || (one->searches_history && is_unsettled);
}

bool one_job_find(OneJob *one, Exchange *exchange)
{
    if (!one->job_sources)
        begin(one, exchange);
    if ((one->asking && one->asking->is_running) || !look(one, exchange, NEED_NONE))
        return false;
    if (one->found.kind == FOUND_NOTHING && one->demand.denies_no_job) {
        one->demand.denies_no_job = false;
        if (!look(one, exchange, NEED_NONE))
            return false;
    }
    if (!one->asking && is_worth_asking(one)) {
        ask_for_more(one, exchange);
        return false;
    }
    /* Only now, so that it does not wait for the details of other jobs. */
    if (one->found.need == NEED_ASKED && !look(one, exchange, NEED_ASKED))
        return false;
    if (one->found.kind != FOUND_JOB)
        refuse(one, exchange);
    return one->found.kind == FOUND_JOB;
}

void one_job_release(OneJob *one)
{
    buffer_release(&one->found.json);
    buffer_release(&one->found.stdout_path);
    buffer_release(&one->found.stderr_path);
    buffer_release(&one->id);
    job_sources_release(one->job_sources);
    route_task_drop(one->asking);
}
