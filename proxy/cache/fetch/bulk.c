#include "proxy/cache/fetch/bulk.h"

enum { MOST_ATTEMPTS = 10 };

typedef struct {
    ClusterTask *base;
    Task *task;
    BulkOrder order; /* its wishes are borrowed */
    bool has_variant;
    unsigned variant;
    BulkFindings findings;
    Plan plan;
    Diff diff;
} Bulk;

static Verdict cut_output(Reader *reader, void *context)
{
    Bulk *bulk = context;
    const Request *request = bulk->task->requester.request;
    Verdict verdict = request->dialect->cut(&request->invocation, &request->call, bulk->variant, reader,
                                            &bulk->diff.cutting);
    return verdict == VERDICT_DATA && bulk->diff.is_too_large ? VERDICT_DOUBTFUL : verdict;
}

/* Returns how many of the keys the command took. */
static size_t run_command(Bulk *bulk, JobKeys keys)
{
    Task *task = bulk->task;
    const Request *request = task->requester.request;
    bool takes_keys = request->call.scope == SCOPE_IDS;
    Command command = {0};
    size_t taken =
        request->dialect->bulk_command(&request->invocation, &request->call, bulk->variant,
                                       takes_keys ? keys.items : NULL, takes_keys ? keys.count : 0, &command);
    keys.count = takes_keys ? taken : keys.count;
    diff_begin_batch(&bulk->diff, keys);
    task->verdict =
        accounting_file_run(bulk->base->accounting, task,
                            (CommandRun){.command = &command, .read = cut_output, .context = bulk}, &keys);
    diff_end_batch(&bulk->diff);
    command_release(&command);
    return keys.count;
}

static bool is_spoilt(const Bulk *bulk)
{
    return bulk->diff.scope == SCOPE_IDS && bulk->diff.suspects.count;
}

static void run_commands(Bulk *bulk)
{
    JobKeys left = bulk->plan.keys;
    bulk->task->verdict = VERDICT_DATA;
    if (bulk->diff.scope != SCOPE_IDS) {
        run_command(bulk, left);
        return;
    }
    while (left.count && bulk->task->verdict == VERDICT_DATA && !is_spoilt(bulk)) {
        size_t taken = run_command(bulk, left);
        left = (JobKeys){left.items + taken, left.count - taken, 0};
    }
}

static bool prepare(Bulk *bulk)
{
    Task *task = bulk->task;
    store_begin_reading(task->store);
    bulk->plan = plan_make(task, &bulk->order);
    diff_open(&bulk->diff, task, &bulk->plan);
    if (!bulk->has_variant)
        bulk->variant = bulk->order.tries_variant && bulk->plan.sweeps ? 0 : bulk->plan.view.variant;
    bulk->has_variant = true;
    return task_end_transaction(task);
}

static void drop_wrong_guesses_from(JobKeys *keys, const Bulk *bulk)
{
    size_t kept = 0;
    for (size_t i = 0; i < keys->count; i++)
        if (diff_has_key(&bulk->diff, keys->items[i]) || !keys_has(&bulk->plan.guessed, keys->items[i]))
            keys->items[kept++] = keys->items[i];
    keys->count = kept;
}

/* A guessed id that is missing may be a job that the scheduler has yet to show, so it is not noted. */
static void drop_wrong_guesses(Bulk *bulk)
{
    Plan *plan = &bulk->plan;
    size_t before = plan->keys.count;
    drop_wrong_guesses_from(&plan->keys, bulk);
    drop_wrong_guesses_from(&plan->fresh, bulk);
    bulk->findings.guessed = plan->guessed.count;
    bulk->findings.guessed_right = plan->guessed.count - (before - plan->keys.count);
}

/* Returns whether to start again. */
static bool conclude(Bulk *bulk)
{
    Task *task = bulk->task;
    if (task->verdict == VERDICT_NEXT_VARIANT) {
        bulk->variant++;
        bulk->order.sweeps = true;
        return true;
    }
    if (task->verdict != VERDICT_DATA)
        return command_retries(task, task->verdict);
    drop_wrong_guesses(bulk);
    Publication publication =
        is_spoilt(bulk) ? publish_suspects(task, &bulk->diff.suspects)
                        : publish_bulk(bulk->base, &bulk->plan, &bulk->diff, bulk->variant, &bulk->findings);
    bool is_done = publication == PUBLISHED && !is_spoilt(bulk);
    if (!is_done)
        task->verdict = publication == PUBLISH_FAILED ? VERDICT_FAILED : VERDICT_DOUBTFUL;
    return task->verdict == VERDICT_DOUBTFUL;
}

BulkFindings bulk_fetch(ClusterTask *base, const BulkOrder *order)
{
    Task *task = &base->task;
    Bulk bulk = {.base = base, .task = task, .order = *order};
    bool goes_on = true;
    for (int attempt = 0; goes_on && attempt < MOST_ATTEMPTS; attempt++) {
        task->verdict = VERDICT_FAILED;
        if (prepare(&bulk))
            run_commands(&bulk);
        goes_on = conclude(&bulk);
        diff_release(&bulk.diff);
        plan_release(&bulk.plan);
    }
    if (task->verdict == VERDICT_NEXT_VARIANT)
        task->verdict = VERDICT_DOUBTFUL;
    return bulk.findings;
}
