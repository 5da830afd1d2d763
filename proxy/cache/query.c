#include "proxy/cache/core.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/run/probe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RETRIES = 4 };

static bool pause_for(const Query *query, Duration duration)
{
    const Duration step = 100 * MILLISECOND;
    for (; duration > 0 && !query->cancelled; duration -= step)
        clock_sleep(earlier_of(duration, step));
    return !query->cancelled;
}

static bool pay_for_command(Query *query)
{
    const Cache *cache = query->cache;
    const Settings *settings = &query->limits;
    bool is_paid = query->prepaid || query->cost != COST_TOKEN;
    query->prepaid = false;
    if (is_paid)
        return !query->cancelled;
    for (Duration delay; (delay = budget_take_shared(cache->budget, settings, SPEND_NEED, cache->user));)
        if (!pause_for(query, delay))
            return false;
    return pause_for(query, budget_borrow(cache->budget, settings, SPEND_NEED));
}

bool query_retries(Query *query, Verdict verdict)
{
    return verdict == VERDICT_PASSING && query->retries < MOST_RETRIES &&
           pause_for(query, SECOND << query->retries++);
}

static bool is_overridden(const char *entry, const char *const *changes)
{
    size_t length = strcspn(entry, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && strncmp(*changes, entry, length) == 0)
            return true;
    return false;
}

/* The layers are weakest first; an entry without a value only removes. */
static Words layered_environment(const char *const *const *layers, size_t count)
{
    Words environment = {0};
    for (size_t layer = 0; layer < count; layer++) {
        for (const char *const *entry = layers[layer]; entry && *entry; entry++) {
            bool counts = strchr(*entry, '=') != NULL;
            for (size_t stronger = layer + 1; stronger < count; stronger++)
                counts = counts && !is_overridden(*entry, layers[stronger]);
            if (counts)
                words_add(&environment, *entry);
        }
    }
    return environment;
}

static void count_command(Query *query, Verdict verdict, Ending ending)
{
    bool is_doubtful = verdict == VERDICT_DOUBTFUL || verdict == VERDICT_NEXT_VARIANT;
    query->commands[verdict == VERDICT_DATA ? REAL_OK : is_doubtful ? REAL_DOUBTFUL : REAL_FAILED]++;
    if (verdict == VERDICT_DATA || verdict == VERDICT_NEXT_VARIANT || query->cancelled)
        return;
    Bytes first_line = {0};
    bytes_take_line(&ending.errors, &first_line);
    log_line("%s `%s`: exit status %d: %.*s", is_doubtful ? "did not understand" : "got no answer from",
             buffer_text(&query->latest_command), ending.status,
             BYTES_ARG(bytes_head(bytes_trim(first_line), 300)));
}

static Verdict run_program(Query *query, const CommandRun *run, const char *name, const char *path, int input)
{
    const Request *request = query->request;
    const Runner *runner = query->cache->setup.runner;
    Words argv = {0};
    words_add(&argv, name);
    words_add_all(&argv, &run->command->args);
    const char *const *const layers[] = {request->wire.environment, request->dialect->query_environment,
                                         (const char *const *)run->command->environment.items,
                                         (const char *const[]){WIRE_NESTED_VARIABLE "=1", NULL}};
    Words environment = layered_environment(layers, COUNT_OF(layers));
    ChildSpec spec = {path,
                      (const char *const *)argv.items,
                      (const char *const *)environment.items,
                      input,
                      run->merged,
                      request->settings.query_timeout,
                      &query->cancelled};
    buffer_resize(&query->latest_command, 0);
    describe_command(&query->latest_command, name, spec.argv + 1, argv.count - 1);

    Moment began = clock_now();
    Reader reader = runner->start(&spec);
    Verdict verdict = run->read(&reader, run->context);
    Ending ending = reader_finish(&reader);
    if (ending.status < 0)
        verdict = VERDICT_FAILED;
    count_command(query, verdict, ending);
    Duration waited = runner->close(&reader);
    query->in_scheduler += waited;
    query->in_cutting += clock_now() - began - waited;
    words_release(&argv);
    words_release(&environment);
    return verdict;
}

static Verdict run_with_input(Query *query, const CommandRun *run, int input)
{
    const WireRequest *wire = &query->request->wire;
    const char *name = run->command->program ? run->command->program : wire->command;
    bool is_own = strcmp(name, wire->command) == 0;
    RealProgram sibling;
    if (!is_own && !find_sibling(wire->real_path, wire->environment, name, &sibling)) {
        log_line("cannot run %s: it is neither beside %s nor on PATH", name, wire->real_path);
        return VERDICT_DOUBTFUL;
    }
    if (!pay_for_command(query))
        return VERDICT_FAILED;
    return run_program(query, run, name, is_own ? wire->real_path : sibling.path, input);
}

Verdict query_run(Query *query, const CommandRun *run)
{
    if (!run->command->fed_by_accounting_file)
        return run_with_input(query, run, -1);
    int lines = query_scratch_file(query);
    if (lines < 0)
        return VERDICT_DOUBTFUL;
    JobKeys wanted = {(JobKey *)run->keys, run->key_count, 0};
    LedgerFinding finding =
        ledger_copy_lines(query->cache->ledgers, query->request, &wanted, &query->cancelled, lines);
    Verdict verdict = finding == LEDGER_HAS_LINES  ? run_with_input(query, run, lines)
                      : finding == LEDGER_HAS_NONE ? VERDICT_DATA
                                                   : VERDICT_DOUBTFUL;
    close(lines);
    return verdict;
}

void query_begin_writing(Query *query)
{
    query->storing_since = clock_now();
    store_begin_writing(query->store);
}

bool query_end_transaction(Query *query)
{
    StoreHealth health = store_end(query->store);
    if (query->storing_since)
        query->in_storing += clock_now() - query->storing_since;
    query->storing_since = 0;
    if (health > query->health) {
        log_line("cannot use the store %s: %s", query->cache->store_path, store_problem(query->store));
        query->health = health;
    }
    return health == STORE_OK;
}

int query_scratch_file(const Query *query)
{
    return openat(query->cache->setup.runtime->fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}
