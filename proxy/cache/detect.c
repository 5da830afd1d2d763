#include "proxy/cache/core.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/version.h"
#include "proxy/cache/run/probe.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* A wrapper script stays the same file when the scheduler behind it is upgraded. */
#define KEEP_FINDING (24 * HOUR)
#define KEEP_NO_FINDING MINUTE

typedef struct {
    Query query;
    Detection found;
} Probing;

/* The memo is the dialect's name, a blank and the version. */
static bool recall(Query *query, Detection *found)
{
    Buffer memo = {0};
    store_begin_reading(query->store);
    store_memo(query->store, MEMO_PROBE, found->id, time(NULL) - KEEP_FINDING / SECOND, &memo);
    char *blank = query_end_transaction(query) && memo.size ? strchr(memo.data, ' ') : NULL;
    if (blank) {
        *blank = '\0';
        found->dialect = dialect_named(memo.data);
        snprintf(found->version, sizeof found->version, "%s", blank + 1);
    }
    buffer_release(&memo);
    return found->dialect;
}

static void remember(Query *query, const Detection *found)
{
    Buffer memo = {0};
    buffer_printf(&memo, "%s %s", found->dialect->name, found->version);
    query_begin_writing(query);
    store_set_memo(query->store, MEMO_PROBE, found->id, buffer_bytes(&memo));
    query_end_transaction(query);
    buffer_release(&memo);
}

static void ask_binary(Query *query, Detection *found)
{
    const WireRequest *wire = &query->request->wire;
    Words environment = {0};
    words_add(&environment, WIRE_NESTED_VARIABLE "=1");
    for (const char *const *entry = wire->environment; *entry; entry++)
        words_add(&environment, *entry);
    Prober prober = {.runner = query->cache->setup.runner,
                     .environment = (const char *const *)environment.items,
                     .cancelled = &query->cancelled};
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
    query->commands[found->dialect ? REAL_OK : REAL_DOUBTFUL] += prober.runs;
    buffer_release(&version);
    prober_release(&prober);
    words_release(&environment);
}

static void probe(Query *query)
{
    Detection *found = &((Probing *)query)->found;
    query->verdict = VERDICT_DATA;
    if (recall(query, found))
        return;
    ask_binary(query, found);
    if (found->dialect)
        remember(query, found);
    else if (!query->cancelled)
        log_line("not caching %s: it is of no scheduler that qshield knows", query->request->wire.real_path);
}

static void keep_finding(Query *query)
{
    Cache *cache = query->cache;
    Detection found = ((Probing *)query)->found;
    if (query->cancelled)
        return;
    found.until = clock_now() + (found.dialect ? KEEP_FINDING : KEEP_NO_FINDING);
    cache->detections.kept[cache->detections.next++ % DETECTIONS_KEPT] = found;
    for (size_t i = 0; DIALECTS[i]; i++)
        if (DIALECTS[i] == found.dialect)
            notes_revise(&cache->notes)->dialects |= INT64_C(1) << i;
}

Subject *detect_dialect(Cache *cache, Request *request)
{
    static const TaskKind KIND = {
        .size = sizeof(Probing), .uses_store = true, .work = probe, .finish = keep_finding};
    const WireRequest *wire = &request->wire;
    uint64_t id = bytes_hash(bytes_of(QSHIELD_VERSION), wire->real_identity + cluster_of(wire->environment));
    id = bytes_hash(bytes_of(wire->real_path), id);
    Moment now = clock_now();
    for (const Detection *kept = cache->detections.kept; kept < cache->detections.kept + DETECTIONS_KEPT;
         kept++) {
        if (kept->id != id || kept->until < now)
            continue;
        if (kept->dialect)
            request_classify(request, kept->dialect, kept->version, cache->user, cache->home);
        return NULL;
    }
    Subject *subject = subject_of(&cache->subjects, id);
    if (!subject->query)
        ((Probing *)query_start(cache, &KIND, request, subject, COST_NONE, RANK_BULK))->found.id = id;
    return subject;
}
