#include "proxy/cache/caller.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/lookup.h"
#include "proxy/usage/calling_program.h"

#include <stdlib.h>
#include <unistd.h>

/* A person who has waited this long for a token is told why. */
#define NOTICE_AFTER SECOND

struct Caller {
    Waiter waiter;
    Lookup lookup;
    Asker asker;
    Moment replied;
    bool has_waited;   /* for a real command */
    bool will_be_back; /* with the same call, which counts then */
    Entry *entry;      /* that it waits on */
    Task *pass;        /* its place in the queue for running its own command */
};

static void stop_waiting(Caller *caller)
{
    const Entry *entry = caller->waiter.in_list.list ? caller->entry : NULL;
    waiter_leave(&caller->waiter);
    if (caller->pass)
        queue_cancel(caller->pass);
    caller->pass = NULL;
    if (entry && entry->task && !entry->task->began)
        queue_drop_if_unwanted(entry->task);
}

static void reply_with(Caller *caller, const Reply *reply, CallEnding ending)
{
    stop_waiting(caller);
    caller->replied = clock_now();
    if (!caller->will_be_back)
        stats_count_call(&caller->lookup.cache->stats, caller->lookup.requester.request->command->name,
                         ending);
    caller->asker.reply(caller->asker.context, reply);
}

static void serve(Caller *caller, const Candidate *candidate)
{
    const Lookup *lookup = &caller->lookup;
    bool is_overdue = lookup->arrived - candidate->stamp >= lookup->requester.settings.interval;
    Reply reply = {
        .action = candidate->in_file ? ACTION_PRINT_FILE : ACTION_PRINT,
        .status = candidate->answer.status,
        .overdue_age = is_overdue ? (unsigned)((clock_now() - candidate->stamp) / SECOND) : 0,
        .out = buffer_bytes(&candidate->answer.out),
        .err = buffer_bytes(&candidate->answer.err),
    };
    bool is_stale = is_overdue || candidate->freshness == EXPIRED;
    reply_with(caller, &reply,
               is_stale             ? CALL_ENDED_STALE
               : caller->has_waited ? CALL_ENDED_MISS
                                    : CALL_ENDED_HIT);
}

typedef struct {
    Task task;
    Caller *caller;
    CallEnding ending;
    bool in_outage;
} Pass;

/* What a user goes round the cache to see, no later answer from the cache may take back. */
static void expire_what_it_may_show(const Lookup *lookup, CallEnding ending)
{
    const Call *call = &lookup->requester.request->call;
    lookup_expire_named_jobs(lookup);
    if (ending != CALL_ENDED_BYPASSED || (!call->operand_count && call->listing == LISTS_NO_JOBS))
        return;
    Checkpoint *checkpoint = invalidations_revise(&lookup->cache->database.invalidations);
    *(call->operand_count ? &checkpoint->marked.change : &checkpoint->marked.expired_before) =
        checkpoint->revised;
}

static void let_pass(Task *task)
{
    const Pass *pass = (Pass *)task;
    Caller *caller = pass->caller;
    const Request *request = task->requester.request;
    caller->pass = NULL;
    if (task->lane == LANE_READER)
        queue_hold_reader_place(task->queue, caller->asker.pid);
    if (!pass->in_outage)
        expire_what_it_may_show(&caller->lookup, pass->ending);
    bool may_change = !request->dialect && request->command->role == ROLE_MIXED;
    reply_with(caller, &(Reply){.action = may_change ? ACTION_CHANGE : ACTION_RUN}, pass->ending);
}

static void count_pass(Task *task)
{
    task->commands[REAL_PASSED]++;
}

static void queue_pass(Caller *caller, CallEnding ending, bool in_outage)
{
    static const TaskKind KIND = {.size = sizeof(Pass), .prepare = count_pass, .finish = let_pass};
    Requester *requester = &caller->lookup.requester;
    if (caller->pass)
        return;
    requester->spending = SPEND_NEED;
    requester->is_urgent |= ending == CALL_ENDED_BYPASSED;
    caller->pass =
        queue_add(&caller->lookup.cache->queue, &KIND, lane_for(requester->request), NULL, requester);
    caller->lookup.is_passing = true;
    Pass *pass = (Pass *)caller->pass;
    pass->caller = caller;
    pass->ending = ending;
    pass->in_outage = in_outage;
}

static void give_notice(Caller *caller, const Task *task)
{
    Cache *cache = caller->lookup.cache;
    Limit limit = budget_limit(task->tools->budget, &task->requester.settings, task->requester.spending);
    const char *heaviest = cache->stats.throttling.heaviest.text;
    Buffer text = {0};
    buffer_add_text(&text, "qshield: this call waits for ");
    if (limit.name)
        buffer_printf(&text, "%s %s of %g a minute", limit.is_of_site ? "the site's" : "your", limit.name,
                      limit.per_minute);
    else
        buffer_add_text(&text, "its turn");
    buffer_add_text(&text, heaviest[0] ? "; most real commands come from " : "");
    add_printable(&text, bytes_of(heaviest));
    buffer_add_char(&text, '\n');
    caller->will_be_back = true;
    cache->stats.calls--;
    reply_with(caller, &(Reply){.action = ACTION_NOTICE, .err = buffer_bytes(&text)}, CALL_ENDED_FREE);
    buffer_release(&text);
}

static void wait_for(Caller *caller, Step step)
{
    const Lookup *lookup = &caller->lookup;
    const Task *task = caller->pass ? caller->pass : step.entry ? step.entry->task : NULL;
    unsigned flags = lookup->requester.request->wire.flags;
    bool may_be_told = task && task->lane == LANE_SERVER && !task->began &&
                       step.due > lookup->arrived + LONGEST_PATIENCE &&
                       (flags & (WIRE_TERMINAL | WIRE_HAD_NOTICE)) == WIRE_TERMINAL;
    if (may_be_told && clock_now() >= lookup->arrived + NOTICE_AFTER) {
        give_notice(caller, task);
        return;
    }
    caller->has_waited |= task && task->lane >= LANE_READER;
    caller->entry = step.entry;
    waiter_wait(&caller->waiter, step.list, &lookup->cache->timers,
                may_be_told ? lookup->arrived + NOTICE_AFTER : step.due);
}

static void look_up(Caller *caller)
{
    Candidate candidate;
    Step step = lookup_call(&caller->lookup, &candidate);
    if (step.kind == STEP_PASS)
        queue_pass(caller, CALL_ENDED_PASSED, step.in_outage);
    if (step.kind == STEP_SERVE)
        serve(caller, &candidate);
    else
        wait_for(caller, step);
    answer_release(&candidate.answer);
}

/* Root's shims come here only if root has asked for the cache. */
static bool bypasses(const Requester *requester)
{
    const Settings *settings = &requester->settings;
    return ((requester->request->wire.flags & WIRE_BYPASS) && settings->allow_bypass) ||
           (!settings->cache && geteuid() != 0);
}

static void consider(Waiter *waiter)
{
    Caller *caller = OWNER_OF(waiter, Caller, waiter);
    const Requester *requester = &caller->lookup.requester;
    Step step;
    if (!lookup_prepare(&caller->lookup, &step)) {
        caller->lookup.awaited = NULL;
        wait_for(caller, step);
        return;
    }
    CallKind kind = requester->request->call.kind;
    if (kind == CALL_FREE || kind == CALL_CHANGE) {
        reply_with(caller, &(Reply){.action = kind == CALL_FREE ? ACTION_RUN : ACTION_CHANGE},
                   CALL_ENDED_FREE);
    } else if (kind == CALL_PASS || bypasses(requester)) {
        queue_pass(caller, bypasses(requester) ? CALL_ENDED_BYPASSED : CALL_ENDED_PASSED, false);
        wait_for(caller, (Step){.due = MOMENT_NEVER_DUE});
    } else {
        look_up(caller);
    }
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

Caller *caller_open(Cache *cache, Buffer *body, Asker asker)
{
    Request *request = request_open(body);
    if (!request)
        return NULL;
    Caller *caller = allocate(sizeof *caller);
    Requester *requester = &caller->lookup.requester;
    caller->waiter.wake = consider;
    caller->asker = asker;
    caller->lookup.cache = cache;
    requester->request = request;
    requester->is_urgent = request->wire.flags & WIRE_TERMINAL;
    lookup_begin(&caller->lookup);
    requester->program = name_parent(cache, request->wire.parent, caller->lookup.arrived);
    cache->callers++;
    cache->caller_bytes += request->body.size;
    if (cache->callers > LIMIT_WAITING_CALLERS || cache->caller_bytes > LIMIT_WAITING_BYTES) {
        caller->will_be_back = true;
        reply_with(caller, &(Reply){.action = ACTION_RETRY}, CALL_ENDED_FREE);
        return caller;
    }
    cache->stats.calls++;
    if ((request->wire.flags & (WIRE_BYPASS | WIRE_HAD_NOTICE)) == WIRE_BYPASS)
        usage_note_bypass(cache->setup.usage, request->command->name, requester->settings.allow_bypass);
    /* The command that called this shim was paid for, and may be the very query that it would wait on. */
    if (environment_get(request->wire.environment, WIRE_NESTED_VARIABLE) && is_our_command(asker.pid))
        reply_with(caller, &(Reply){.action = ACTION_RUN}, CALL_ENDED_FREE);
    else
        consider(&caller->waiter);
    return caller;
}

void caller_release(Caller *caller)
{
    Cache *cache = caller->lookup.cache;
    const Requester *requester = &caller->lookup.requester;
    const char *command = requester->request->command->name;
    if (!caller->replied) {
        stop_waiting(caller);
        caller->replied = clock_now();
        stats_count_call(&cache->stats, command, CALL_ENDED_ABANDONED);
    }
    if (!caller->will_be_back)
        usage_note_call(cache->setup.usage, command, requester_program(requester),
                        caller->has_waited ? caller->replied - caller->lookup.arrived : 0);
    usage_note_site_faults(cache->setup.usage, command, &requester->settings);
    cache->idle_at = later_of(cache->idle_at, caller->replied + requester->settings.idle_exit);
    cache->callers--;
    cache->caller_bytes -= requester->request->body.size;
    request_release(requester->request);
    free(caller);
}
