#include "proxy/cache/core.h"

#include "common/log.h"
#include "common/memory.h"

#include <stdlib.h>

/* Commands that hang hold their places, so there are enough for a burst to hang. */
enum { MOST_PAID_COMMANDS = 32, MOST_OVERTAKINGS = 3 };

#define THROTTLED_AFTER (100 * MILLISECOND)
/* A passed reader may only be waiting for its pager. */
#define LONGEST_READER_HOLD (30 * SECOND)
#define LOOK_AT_READERS_EVERY (20 * MILLISECOND)

Query *query_start(Cache *cache, const TaskKind *kind, Request *request, Subject *subject, Cost cost,
                   Rank rank)
{
    Gate *gate = &cache->gate;
    Query *query = allocate(kind->size);
    query->kind = kind;
    query->cache = cache;
    query->request = request ? request_hold(request) : NULL;
    query->subject = subject;
    query->cost = cost;
    query->rank = rank;
    query->queued = clock_now();
    query->verdict = VERDICT_FAILED;
    if (subject)
        subject->query = query;
    list_append(cost == COST_NONE    ? &gate->unpaid
                : cost == COST_FILES ? &gate->readers
                                     : &gate->paying[rank],
                &query->link);
    gate->token_due = 0;
    gate->has_newcomer = true;
    return query;
}

static void detach(Query *query)
{
    list_leave(&query->link);
    if (query->subject)
        query->subject->query = NULL;
}

static void release(Query *query)
{
    if (query->kind->release)
        query->kind->release(query);
    request_release(query->request);
    notes_release(&query->notes);
    buffer_release(&query->latest_command);
    free(query);
}

void query_cancel(Query *query)
{
    query->cancelled = true;
    if (query->began)
        return;
    query->cache->gate.token_due = 0;
    detach(query);
    release(query);
}

static void account_for(const Query *query, Duration took)
{
    Cache *cache = query->cache;
    for (size_t ending = 0; ending < REAL_ENDINGS; ending++) {
        cache->stats.real_commands[ending] += query->commands[ending];
        usage_note_real_commands(cache->setup.usage, NULL, NULL, query->commands[ending]);
    }
    if (!query->kind->is_refresh || query->verdict != VERDICT_DATA)
        return;
    stats_count_refresh(&cache->stats, query->began, took);
    if (took > SECOND && (took > 5 * SECOND || took > query->request->settings.interval / 5))
        log_line("slow refresh by `%s`: %.2f s in the scheduler, %.2f s cutting, %.2f s storing",
                 buffer_text(&query->latest_command), in_seconds(query->in_scheduler),
                 in_seconds(query->in_cutting), in_seconds(query->in_storing));
}

void gate_conclude(Query *query)
{
    Cache *cache = query->cache;
    Duration took = query->kind->is_refresh ? query->in_scheduler + query->in_cutting + query->in_storing : 0;
    cache->gate.running_by_cost[query->cost]--;
    detach(query);
    account_for(query, took);
    if (query->notes_stored)
        notes_forget(&cache->notes, query->notes.landmarks.revised);
    if (query->health == STORE_DAMAGED)
        upkeep_mend_store(cache, STORE_DAMAGED, "it is damaged");
    if (query->subject && query->request && !query->cancelled && query->health != STORE_DAMAGED)
        subject_conclude(query->subject, &query->request->settings, query->verdict, query->began, took);
    if (query->kind->finish)
        query->kind->finish(query);
    if (query->subject)
        subject_wake_all(query->subject);
    cache->unstored = NULL;
    release(query);
}

/* The stamp is taken after the marks were read, so a mark is either known to the query or counts as later. */
static void launch(Query *query)
{
    Cache *cache = query->cache;
    list_append(&cache->gate.running, &query->link);
    cache->gate.running_by_cost[query->cost]++;
    if (query->kind->uses_store) {
        cache_read_marks(cache);
        query->notes = notes_copy(&cache->notes);
    }
    query->began = clock_now();
    query->prepaid = true;
    if (query->cost == COST_TOKEN && query->began - query->queued > THROTTLED_AFTER)
        usage_note_throttled(cache->setup.usage, query->request->command->name, query->began - query->queued);
    if (query->kind->prepare)
        query->kind->prepare(query);
    if (query->kind->work)
        workers_start(query);
    else
        gate_conclude(query);
}

/* Drops the queries at the front that nobody wants any more, before they cost anything. */
static Query *first_wanted(const List *queue)
{
    while (queue->first) {
        Query *query = OWNER_OF(queue->first, Query, link);
        const Subject *subject = query->subject;
        if (!subject || query->cost == COST_NONE || subject->waiters.count ||
            subject->wanted_until > clock_now())
            return query;
        query_cancel(query);
    }
    return NULL;
}

void gate_hold_reader_place(Gate *gate, pid_t pid)
{
    for (size_t i = 0; i < MOST_FILE_READERS; i++) {
        if (!gate->passed_readers[i].pid) {
            gate->passed_readers[i].pid = pid;
            gate->passed_readers[i].until = clock_now() + LONGEST_READER_HOLD;
            return;
        }
    }
}

static size_t count_passed_readers(Gate *gate)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_FILE_READERS; i++) {
        pid_t pid = gate->passed_readers[i].pid;
        char state = pid && clock_now() < gate->passed_readers[i].until ? process_state(pid) : '\0';
        if (!state || state == 'Z')
            gate->passed_readers[i].pid = 0;
        count += gate->passed_readers[i].pid != 0;
    }
    return count;
}

static Moment advance_readers(Gate *gate)
{
    for (Query *query; (query = first_wanted(&gate->readers));) {
        size_t passed = count_passed_readers(gate);
        if (gate->running_by_cost[COST_FILES] + passed >= MOST_FILE_READERS)
            return passed ? clock_now() + LOOK_AT_READERS_EVERY : MOMENT_NEVER_DUE;
        launch(query);
    }
    return MOMENT_NEVER_DUE;
}

typedef struct {
    Query query;
    Duration delay;
} SharedTake;

static void take_shared(Query *query)
{
    const Cache *cache = query->cache;
    ((SharedTake *)query)->delay = budget_take_shared(cache->budget, &query->limits, SPEND_NEED, cache->user);
}

static void finish_shared(Query *query)
{
    Gate *gate = &query->cache->gate;
    Duration delay = ((SharedTake *)query)->delay;
    gate->asking_shared = false;
    gate->has_shared = !delay;
    gate->shared_due = delay ? clock_now() + delay : 0;
}

static Moment await_token(Gate *gate, Moment due)
{
    return gate->token_due = earlier_of(due, clock_now() + BUDGET_LONGEST_PAUSE);
}

/* Asks the shared budget on a thread, for one token at a time, so that the order of the queue holds. */
static Moment await_shared(Cache *cache, const Query *next)
{
    static const TaskKind KIND = {.size = sizeof(SharedTake), .work = take_shared, .finish = finish_shared};
    Gate *gate = &cache->gate;
    Duration delay = gate->asking_shared ? 0 : budget_delay(cache->budget, &next->limits, SPEND_NEED, 1);
    if (delay || gate->shared_due > clock_now())
        return await_token(gate, later_of(clock_now() + delay, gate->shared_due));
    if (!gate->asking_shared) {
        Query *take = query_start(cache, &KIND, NULL, NULL, COST_NONE, RANK_BULK);
        take->limits = next->limits;
        launch(take);
    }
    gate->asking_shared = true;
    return MOMENT_NEVER_DUE;
}

/* By rank, but now and then the longest waiter, or at the strictest limit it would never have its turn. */
static Query *next_to_pay(Gate *gate, bool *overtakes)
{
    Query *best = NULL;
    Query *oldest = NULL;
    for (size_t rank = 0; rank < RANKS; rank++) {
        Query *query = first_wanted(&gate->paying[rank]);
        best = best ? best : query;
        oldest = query && (!oldest || query->queued < oldest->queued) ? query : oldest;
    }
    *overtakes = best != oldest && gate->overtakings < MOST_OVERTAKINGS;
    return *overtakes ? best : oldest;
}

static Moment advance_paying(Cache *cache)
{
    Gate *gate = &cache->gate;
    bool overtakes = false;
    for (Query *query; (query = next_to_pay(gate, &overtakes));) {
        if (gate->running_by_cost[COST_TOKEN] >= MOST_PAID_COMMANDS)
            break;
        if (gate->token_due > clock_now())
            return gate->token_due;
        cache_resolve(cache, query->request, &query->limits);
        if (query->limits.shared_budget[0] && !gate->has_shared)
            return await_shared(cache, query);
        Duration delay = budget_take(cache->budget, &query->limits, SPEND_NEED);
        if (delay)
            return await_token(gate, clock_now() + delay);
        gate->has_shared = false;
        gate->overtakings = overtakes ? gate->overtakings + 1 : 0;
        launch(query);
    }
    return MOMENT_NEVER_DUE;
}

Moment gate_advance(Cache *cache)
{
    Gate *gate = &cache->gate;
    if (gate->has_newcomer)
        upkeep_check_files(cache);
    gate->has_newcomer = false;
    if (cache->upkeep.state == STORE_MENDING)
        return MOMENT_NEVER_DUE;
    Moment due = earlier_of(advance_paying(cache), advance_readers(gate));
    for (Query *query; (query = first_wanted(&gate->unpaid));)
        launch(query);
    return due;
}

bool gate_holds_past(const Query *query, Moment moment)
{
    Cache *cache = query->cache;
    if (query->began || query->cost != COST_TOKEN)
        return false;
    size_t place = 0;
    for (size_t rank = 0; rank <= query->rank; rank++)
        place += cache->gate.paying[rank].count;
    return cache->gate.shared_due > moment ||
           clock_now() + budget_delay(cache->budget, &query->request->settings, SPEND_NEED, (double)place) >
               moment;
}

void gate_cancel_running(Gate *gate)
{
    for (ListLink *link = gate->running.first; link; link = link->next)
        query_cancel(OWNER_OF(link, Query, link));
}

void gate_drop_queued(Gate *gate)
{
    List *queues[] = {&gate->unpaid, &gate->readers, &gate->paying[RANK_BULK], &gate->paying[RANK_WHOLE],
                      &gate->paying[RANK_PASS]};
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        while (queues[i]->first)
            query_cancel(OWNER_OF(queues[i]->first, Query, link));
}
