#include "proxy/cache/views/bulk.h"

#include "common/log.h"
#include "proxy/cache/views/publish.h"

#include <errno.h>
#include <string.h>

enum { MOST_ATTEMPTS = 10 };

typedef struct {
    Query *query;
    BulkOrder order; /* its wishes are borrowed */
    bool has_variant;
    unsigned variant;
    size_t gained;
    Plan plan;
    Digest digest;
} Bulk;

static Verdict cut_output(Reader *reader, void *context)
{
    Bulk *bulk = context;
    const Request *request = bulk->query->request;
    Verdict verdict = request->dialect->cut(&request->invocation, &request->call, bulk->variant, reader,
                                            &bulk->digest.cutting);
    return verdict == VERDICT_DATA && bulk->digest.is_too_large ? VERDICT_DOUBTFUL : verdict;
}

/* Returns how many of the keys the command took. */
static size_t run_command(Bulk *bulk, JobKeys keys)
{
    Query *query = bulk->query;
    const Request *request = query->request;
    bool takes_keys = request->call.scope == SCOPE_IDS;
    Command command = {0};
    size_t taken =
        request->dialect->bulk_command(&request->invocation, &request->call, bulk->variant,
                                       takes_keys ? keys.items : NULL, takes_keys ? keys.count : 0, &command);
    keys.count = takes_keys ? taken : keys.count;
    digest_begin_batch(&bulk->digest, keys);
    query->verdict =
        query_run(query, &(CommandRun){&command, cut_output, bulk, keys.items, keys.count, false});
    digest_end_batch(&bulk->digest);
    command_release(&command);
    return keys.count;
}

static bool is_spoilt(const Bulk *bulk)
{
    return bulk->digest.scope == SCOPE_IDS && bulk->digest.suspects.count;
}

static void run_commands(Bulk *bulk)
{
    JobKeys left = bulk->plan.keys;
    bulk->query->verdict = VERDICT_DATA;
    if (bulk->digest.scope != SCOPE_IDS) {
        run_command(bulk, left);
        return;
    }
    while (left.count && bulk->query->verdict == VERDICT_DATA && !is_spoilt(bulk)) {
        size_t taken = run_command(bulk, left);
        left = (JobKeys){left.items + taken, left.count - taken, 0};
    }
}

static bool prepare(Bulk *bulk)
{
    Query *query = bulk->query;
    store_begin_reading(query->store);
    bulk->plan = plan_make(query, &bulk->order);
    bool has_file = digest_open(&bulk->digest, query, &bulk->plan);
    if (!has_file)
        log_line("cannot make a file in the runtime directory: %s", strerror(errno));
    if (!bulk->has_variant)
        bulk->variant = bulk->order.tries_variant && bulk->plan.sweeps ? 0 : bulk->plan.view.variant;
    bulk->has_variant = true;
    return query_end_transaction(query) && has_file;
}

/* Returns whether to start again. */
static bool conclude(Bulk *bulk)
{
    Query *query = bulk->query;
    if (query->verdict == VERDICT_NEXT_VARIANT) {
        bulk->variant++;
        bulk->order.sweeps = true;
        return true;
    }
    if (query->verdict != VERDICT_DATA)
        return query_retries(query, query->verdict);
    Publication publication = is_spoilt(bulk)
                                  ? publish_suspects(query, &bulk->digest.suspects)
                                  : publish_bulk(query, &bulk->plan, &bulk->digest, bulk->variant);
    bool is_done = publication == PUBLISHED && !is_spoilt(bulk);
    bulk->gained = is_done ? bulk->digest.new_pieces : 0;
    if (!is_done)
        query->verdict = publication == PUBLISH_FAILED ? VERDICT_FAILED : VERDICT_DOUBTFUL;
    return query->verdict == VERDICT_DOUBTFUL;
}

size_t bulk_fetch(Query *query, const BulkOrder *order)
{
    Bulk bulk = {.query = query, .order = *order};
    bool goes_on = true;
    for (int attempt = 0; goes_on && attempt < MOST_ATTEMPTS; attempt++) {
        query->verdict = VERDICT_FAILED;
        if (prepare(&bulk))
            run_commands(&bulk);
        goes_on = conclude(&bulk);
        digest_release(&bulk.digest);
        plan_release(&bulk.plan);
    }
    if (query->verdict == VERDICT_NEXT_VARIANT)
        query->verdict = VERDICT_DOUBTFUL;
    return bulk.gained;
}
