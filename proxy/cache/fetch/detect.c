#include "proxy/cache/fetch/detect.h"

#include "common/log.h"
#include "common/version.h"
#include "proxy/cache/run/probe.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* A wrapper script stays the same file when the scheduler behind it is upgraded. */
#define KEEP_FINDING (24 * HOUR)
#define KEEP_NO_FINDING MINUTE

typedef struct {
    Task task;
    uint64_t id;
    Database *database;
    Product found;
} Probing;

/* The memo is the dialect's name, a blank and the version. */
static bool recall(Task *task, Product *found)
{
    Buffer memo = {0};
    store_begin_reading(task->store);
    store_memo(task->store, MEMO_PROBE, ((Probing *)task)->id, time(NULL) - KEEP_FINDING / SECOND, &memo);
    char *blank = task_end_transaction(task) && memo.size ? strchr(memo.data, ' ') : NULL;
    if (blank) {
        *blank = '\0';
        found->dialect = dialect_named(memo.data);
        snprintf(found->version, sizeof found->version, "%s", blank + 1);
    }
    buffer_release(&memo);
    return found->dialect;
}

static void remember(Task *task, const Product *found)
{
    Buffer memo = {0};
    buffer_printf(&memo, "%s %s", found->dialect->name, found->version);
    task_begin_writing(task);
    store_set_memo(task->store, MEMO_PROBE, ((Probing *)task)->id, buffer_bytes(&memo));
    task_end_transaction(task);
    buffer_release(&memo);
}

static void ask_binary(Task *task, Product *found)
{
    const WireRequest *wire = &task->requester.request->wire;
    Words environment = {0};
    words_add(&environment, WIRE_NESTED_VARIABLE "=1");
    for (const char *const *entry = wire->environment; *entry; entry++)
        words_add(&environment, *entry);
    Prober prober = {.runner = task->tools->runner,
                     .environment = (const char *const *)environment.items,
                     .cancelled = &task->cancelled};
    Buffer version = {0};
    for (const Dialect *const *dialect = DIALECTS; *dialect && !found->dialect; dialect++) {
        RealProgram sibling;
        bool is_own = strcmp((*dialect)->probe_program, wire->command) == 0;
        if (shimmed_command((*dialect)->name, wire->command) &&
            (is_own ||
             find_sibling(wire->real_path, wire->environment, (*dialect)->probe_program, &sibling)) &&
            probe_recognises(&prober, *dialect, is_own ? wire->real_path : sibling.path, &version))
            found->dialect = *dialect;
    }
    snprintf(found->version, sizeof found->version, "%s", buffer_text(&version));
    task->commands[found->dialect ? REAL_OK : REAL_DOUBTFUL] += prober.runs;
    buffer_release(&version);
    prober_release(&prober);
    words_release(&environment);
}

static void probe(Task *task)
{
    Product *found = &((Probing *)task)->found;
    task->verdict = VERDICT_DATA;
    if (recall(task, found))
        return;
    ask_binary(task, found);
    if (found->dialect)
        remember(task, found);
    else if (!task->cancelled)
        log_line("not caching %s: it is of no scheduler that qshield knows",
                 task->requester.request->wire.real_path);
}

static void keep_finding(Task *task)
{
    const Probing *probing = (Probing *)task;
    Detection *detection = (Detection *)task->entry;
    detection->product = probing->found;
    detection->entry.succeeded = task->cancelled ? 0 : task->began;
    for (size_t i = 0; DIALECTS[i]; i++)
        if (DIALECTS[i] == probing->found.dialect)
            invalidations_revise(&probing->database->invalidations)->dialects |= INT64_C(1) << i;
}

Detection *detect_product(const Fetcher *fetcher, const Requester *requester, Moment now)
{
    static const TaskKind KIND = {
        .size = sizeof(Probing), .uses_store = true, .work = probe, .finish = keep_finding};
    const WireRequest *wire = &requester->request->wire;
    uint64_t id = bytes_hash(bytes_of(QSHIELD_VERSION), wire->real_identity + cluster_of(wire->environment));
    id = bytes_hash(bytes_of(wire->real_path), id);
    Detection *detection = (Detection *)entry_table_get(fetcher->entries, id, sizeof *detection);
    Entry *entry = &detection->entry;
    entry->keep_until = now + HOUR;
    Duration lifetime = detection->product.dialect ? KEEP_FINDING : KEEP_NO_FINDING;
    if (!entry->task && (!entry->succeeded || now - entry->succeeded > lifetime)) {
        Probing *probing =
            (Probing *)queue_add(fetcher->database->queue, &KIND, LANE_PROBE, entry, requester);
        probing->id = id;
        probing->database = fetcher->database;
    }
    return detection;
}
