/* Decides what a caller gets: an answer now, a place in a queue, or its own command. */
#include "common/memory.h"
#include "proxy/cache/core.h"
#include "proxy/cache/views/demand.h"
#include "proxy/cache/whole.h"
#include "proxy/usage/calling_program.h"

#include <stdlib.h>

/* How long a caller that has a safe answer waits for a fresh one. */
#define PATIENCE (1500 * MILLISECOND)
enum { MOST_STORE_FAILURES = 3 };

static void stop_waiting(Caller *caller)
{
    Subject *subject = caller->waiter.subject;
    waiter_leave(&caller->waiter);
    if (caller->pass)
        query_cancel(caller->pass);
    caller->pass = NULL;
    Query *query = subject ? subject->query : NULL;
    if (query && !query->began && !subject->waiters.count && subject->wanted_until < clock_now())
        query_cancel(query);
}

static void reply_with(Caller *caller, const Reply *reply, CallEnding ending)
{
    stop_waiting(caller);
    caller->replied = clock_now();
    stats_count_call(&caller->cache->stats, caller->request->command->name, ending);
    caller->asker.reply(caller->asker.context, reply);
}

static void reply_with_draft(Caller *caller, const Draft *draft)
{
    Duration age = clock_now() - draft->stamp;
    Reply reply = {
        .action = draft->in_file ? ACTION_PRINT_FILE : ACTION_PRINT,
        .status = draft->answer.status,
        .overdue_age =
            draft->lacks && age > caller->request->settings.interval ? (unsigned)(age / SECOND) : 0,
        .out = buffer_bytes(&draft->answer.out),
        .err = buffer_bytes(&draft->answer.err),
    };
    reply_with(caller, &reply,
               draft->lacks         ? CALL_ENDED_STALE
               : caller->has_waited ? CALL_ENDED_MISS
                                    : CALL_ENDED_HIT);
}

static void wait_on(Caller *caller, Subject *subject, Moment due)
{
    caller->has_waited = true;
    waiter_wait(&caller->cache->subjects, &caller->waiter, subject, due);
}

/* An answer that the cache has not read may show these jobs as ended. */
static void expire_named_jobs(const Caller *caller)
{
    const Call *call = &caller->request->call;
    for (size_t i = 0; i < call->operand_count; i++)
        notes_add_change(&caller->cache->notes, call->operands[i].job);
}

typedef struct {
    Query query;
    Caller *caller;
    CallEnding ending;
    bool in_outage;
} Pass;

static void let_pass(Query *query)
{
    const Pass *pass = (Pass *)query;
    Caller *caller = pass->caller;
    const Request *request = caller->request;
    caller->pass = NULL;
    if (query->cost == COST_FILES)
        gate_hold_reader_place(&query->cache->gate, caller->asker.pid);
    if (!pass->in_outage)
        expire_named_jobs(caller);
    bool may_change = !request->dialect && request->command->role == ROLE_MIXED;
    reply_with(caller, &(Reply){.action = may_change ? ACTION_CHANGE : ACTION_RUN}, pass->ending);
}

static void count_pass(Query *query)
{
    query->commands[REAL_PASSED]++;
}

static void queue_pass(Caller *caller, CallEnding ending, bool in_outage)
{
    static const TaskKind KIND = {.size = sizeof(Pass), .prepare = count_pass, .finish = let_pass};
    if (caller->pass)
        return;
    Request *request = caller->request;
    caller->has_waited = true;
    caller->pass = query_start(caller->cache, &KIND, request, NULL,
                               request->call.reads_files ? COST_FILES : COST_TOKEN, RANK_PASS);
    Pass *pass = (Pass *)caller->pass;
    pass->caller = caller;
    pass->ending = ending;
    pass->in_outage = in_outage;
}

/* What a job's own call said in unknown words may be "no such job", which no older answer may overrule. */
static void go_without_query(Caller *caller, Subject *subject, const Draft *safe)
{
    bool is_failing = subject_is_failing(subject);
    bool in_outage = is_failing && subject->failure == VERDICT_FAILED;
    if (safe && (in_outage || (is_failing && !caller->request->call.operand_count))) {
        reply_with_draft(caller, safe);
        return;
    }
    queue_pass(caller, CALL_ENDED_PASSED, in_outage);
    wait_on(caller, subject, is_failing ? subject->retry_at : MOMENT_NEVER_DUE);
}

static void await_query(Caller *caller, Subject *subject, const Draft *safe)
{
    if (!safe) {
        wait_on(caller, subject, MOMENT_NEVER_DUE);
        return;
    }
    Moment now = clock_now();
    Moment give_up = earlier_of(caller->arrived, subject->query->queued) + PATIENCE;
    if (now < give_up && !gate_holds_past(subject->query, give_up)) {
        wait_on(caller, subject, give_up);
        return;
    }
    subject->wanted_until = now + later_of(2 * caller->request->settings.interval, MINUTE);
    reply_with_draft(caller, safe);
}

static const Draft *better_draft(const Draft *sliced, const Draft *whole)
{
    if (sliced->lacks != whole->lacks)
        return sliced->lacks < whole->lacks ? sliced : whole;
    return sliced->stamp > whole->stamp ? sliced : whole;
}

static void choose_answer(Caller *caller, View *view, const Draft *sliced, const Draft *whole)
{
    const Draft *best = better_draft(sliced, whole);
    if (!best->lacks) {
        reply_with_draft(caller, best);
        return;
    }
    const Draft *safe = best->lacks == LACKS_ROUND ? best : NULL;
    Draft unstored = whole_unstored_draft(caller);
    /* A listing that is not understood is likelier an outage in unknown words than news. */
    if (!unstored.lacks && (caller->request->call.operand_count || !safe)) {
        expire_named_jobs(caller);
        reply_with_draft(caller, &unstored);
    } else {
        Subject *subject = view ? demand_query(view, caller, sliced->lacks) : NULL;
        subject = subject ? subject : whole_demand(caller);
        (subject->query ? await_query : go_without_query)(caller, subject, safe);
    }
    answer_release(&unstored.answer);
}

static void go_without_store(Caller *caller)
{
    Upkeep *upkeep = &caller->cache->upkeep;
    if (upkeep->state == STORE_MENDING && caller->store_failures++ < MOST_STORE_FAILURES)
        wait_on(caller, &upkeep->mended, MOMENT_NEVER_DUE);
    else
        queue_pass(caller, CALL_ENDED_PASSED, false);
}

static void look_up(Caller *caller)
{
    Cache *cache = caller->cache;
    if (!upkeep_store_is_usable(cache)) {
        go_without_store(caller);
        return;
    }
    cache_read_marks(cache);
    store_begin_reading(cache->store);
    View *view = caller->request->call.kind == CALL_SLICED ? view_of(caller) : NULL;
    Draft sliced = view ? view_draft(view, caller) : (Draft){.lacks = LACKS_SLICE};
    Draft whole = sliced.lacks ? whole_draft(caller) : (Draft){.lacks = LACKS_COVER};
    if (upkeep_end_reading(cache))
        choose_answer(caller, view, &sliced, &whole);
    else
        go_without_store(caller);
    answer_release(&sliced.answer);
    answer_release(&whole.answer);
}

static void consider(Waiter *waiter)
{
    Caller *caller = OWNER_OF(waiter, Caller, waiter);
    Request *request = caller->request;
    Subject *probing = request->dialect ? NULL : detect_dialect(caller->cache, request);
    CallKind kind = request->call.kind;
    bool bypasses = (request->wire.flags & WIRE_BYPASS) && request->settings.allow_bypass;
    if (probing)
        wait_on(caller, probing, MOMENT_NEVER_DUE);
    else if (kind == CALL_FREE || kind == CALL_CHANGE)
        reply_with(caller, &(Reply){.action = kind == CALL_FREE ? ACTION_RUN : ACTION_CHANGE},
                   CALL_ENDED_FREE);
    else if (kind == CALL_PASS || bypasses)
        queue_pass(caller, bypasses ? CALL_ENDED_BYPASSED : CALL_ENDED_PASSED, false);
    else
        look_up(caller);
}

/* A tool makes many calls in a row, so the latest name is kept for a moment. */
static ProcessName name_parent(Cache *cache, pid_t pid, Moment now)
{
    if (pid != cache->parent.pid || now > cache->parent.until) {
        cache->parent.pid = pid;
        cache->parent.until = now + SECOND;
        cache->parent.name = calling_program(pid);
    }
    return cache->parent.name;
}

Caller *cache_ask(Cache *cache, Buffer *body, Asker asker)
{
    Request *request = request_open(body);
    if (!request)
        return NULL;
    Caller *caller = allocate(sizeof *caller);
    *caller = (Caller){.waiter = {.wake = consider}, .cache = cache, .request = request, .asker = asker};
    caller->round = cache_admit(cache, request);
    caller->arrived = clock_now();
    caller->parent = name_parent(cache, request->wire.parent, caller->arrived);
    cache->callers++;
    cache->caller_bytes += request->body.size;
    if (cache->callers > LIMIT_WAITING_CALLERS || cache->caller_bytes > LIMIT_WAITING_BYTES) {
        caller->replied = caller->arrived;
        asker.reply(asker.context, &(Reply){.action = ACTION_RETRY});
        return caller;
    }
    cache->stats.calls++;
    if (request->wire.flags & WIRE_BYPASS)
        usage_note_bypass(cache->setup.usage, request->command->name, request->settings.allow_bypass);
    /* The command that called this shim was paid for, and may be the very query that it would wait on. */
    if (environment_get(request->wire.environment, WIRE_NESTED_VARIABLE) && is_our_command(asker.pid))
        reply_with(caller, &(Reply){.action = ACTION_RUN}, CALL_ENDED_FREE);
    else
        consider(&caller->waiter);
    return caller;
}

void caller_release(Caller *caller)
{
    Cache *cache = caller->cache;
    Request *request = caller->request;
    if (!caller->replied) {
        stop_waiting(caller);
        caller->replied = clock_now();
        stats_count_call(&cache->stats, request->command->name, CALL_ENDED_ABANDONED);
    }
    usage_note_call(cache->setup.usage, request->command->name,
                    caller->parent.text[0] ? caller->parent.text : NULL,
                    caller->has_waited ? caller->replied - caller->arrived : 0);
    usage_note_site_faults(cache->setup.usage, request->command->name, &request->settings);
    cache_keep_alive(cache, request->settings.idle_exit);
    cache->callers--;
    cache->caller_bytes -= request->body.size;
    request_release(request);
    free(caller);
}
