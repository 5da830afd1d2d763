#include "proxy/cache/cache.h"

#include "common/log.h"
#include "common/memory.h"
#include "proxy/cache/fetch/files.h"
#include "proxy/cache/lookup.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#define THROTTLED_AFTER (100 * MILLISECOND)

/* An edit of the settings shows the next time that the task tries to pay. */
static void resolve(void *context, Requester *requester)
{
    Cache *cache = context;
    files_of_settings(&cache->fetcher, cache->setup.settings, clock_now());
    lookup_settings(cache, requester->request->wire.environment, &requester->settings);
}

static void note_wait_for_token(Cache *cache, const Task *task)
{
    const Requester *requester = &task->requester;
    Moment now = clock_now();
    stats_note_spender(&cache->stats, requester->program);
    if (now - task->queued <= THROTTLED_AFTER)
        return;
    usage_note_throttled(cache->setup.usage, requester->request->command->name, now - task->queued);
    Limit limit = budget_limit(task->tools->budget, &requester->settings, requester->spending);
    stats_note_throttled(&cache->stats, limit.name, now - task->queued, now);
}

/* The marks are read before the stamp is taken, so a mark is either known to the task or counts as later. */
static void before_stamp(void *context, Task *task)
{
    Cache *cache = context;
    if (task->lane == LANE_SERVER)
        note_wait_for_token(cache, task);
    if (!task->kind->uses_store)
        return;
    lookup_read_marks(cache);
    database_brief_task(&cache->database, task);
    task->cancelled = cache->database.state == DATABASE_MENDING;
}

static void connect_task(void *context, Task *task)
{
    database_connect_task(&((const Cache *)context)->database, task);
}

static void count_commands(Cache *cache, const Task *task)
{
    const Requester *requester = &task->requester;
    unsigned count = 0;
    for (size_t ending = 0; ending < REAL_ENDINGS; ending++) {
        cache->stats.real_commands[ending] += task->commands[ending];
        count += task->commands[ending];
    }
    if (requester->is_for_rest)
        cache->stats.job_list_commands += count;
    /* A version probe asks no server. */
    if (count && task->lane != LANE_PROBE)
        usage_note_real_commands(cache->setup.usage, requester->request->command->name,
                                 requester_program(requester), count);
}

static void note_refresh(Cache *cache, const Task *task)
{
    const char *command = task->requester.request->command->name;
    /* What used to work and now fails in unknown words is an outage too. */
    if (task->verdict == VERDICT_FAILED
            ? task->commands[REAL_FAILED]
            : task->verdict == VERDICT_DOUBTFUL && task->latest.status && task->entry->succeeded) {
        Buffer cause = {0};
        task_describe_failure(task, &cause);
        stats_note_health(&cache->stats, command, buffer_text(&cause), clock_now());
        buffer_release(&cause);
    }
    if (task->verdict != VERDICT_DATA)
        return;
    Duration took = task->in_scheduler + task->in_cutting + task->in_storing;
    entry_note_duration(task->entry, took);
    stats_note_health(&cache->stats, command, NULL, 0);
    stats_count_refresh(&cache->stats, task->began, took);
    if (took > SECOND && (took > 5 * SECOND || took > task->requester.settings.interval / 5))
        log_line("slow refresh by `%s`: %.2f s in the scheduler, %.2f s cutting, %.2f s storing",
                 buffer_text(&task->latest.line), in_seconds(task->in_scheduler),
                 in_seconds(task->in_cutting), in_seconds(task->in_storing));
}

static void after_work(void *context, Task *task)
{
    Cache *cache = context;
    database_end_task(&cache->database, task);
    count_commands(cache, task);
    if (task->kind->is_refresh && !task->cancelled)
        note_refresh(cache, task);
}

Cache *cache_open(const CacheSetup *setup)
{
    Cache *cache = allocate(sizeof *cache);
    const struct passwd *account = getpwuid(geteuid());
    cache->setup = *setup;
    cache->user = account ? duplicate(account->pw_name) : formatted("%u", (unsigned)geteuid());
    cache->home = duplicate(account ? account->pw_dir : "/");
    Tools tools = {setup->runner ? setup->runner : &PROCESS_RUNNER, budget_open(setup->runtime->fd),
                   setup->runtime, cache->user};
    queue_open(&cache->queue, tools,
               (QueueHooks){cache, resolve, before_stamp, connect_task, after_work, setup->start_work});
    database_open(&cache->database, setup->runtime, &cache->queue);
    cache->fetcher = (Fetcher){&cache->database, &cache->entries,   &cache->trimmer,
                               &cache->news,     recent_ids_open(), setup->all_users_of != NULL};
    settings_resolve(setup->settings, (const char *const *)environ, NULL, &cache->settings);
    cache_keep_alive(cache, cache->settings.idle_exit);
    return cache;
}

int cache_descriptor(const Cache *cache)
{
    return cache->queue.pool.wake_fd;
}

Moment cache_advance(Cache *cache)
{
    Moment due = MOMENT_NEVER_DUE;
    queue_collect(&cache->queue);
    do {
        if (cache->queue.has_newcomer)
            database_check_files(&cache->database);
        due = database_advance(&cache->database);
        timers_wake_due(&cache->timers);
        due = earlier_of(due, trim_advance(&cache->trimmer, &cache->database));
        due = earlier_of(due, queue_advance(&cache->queue));
    } while (queue_collect(&cache->queue) ||
             (cache->database.state == DATABASE_MENDING && !cache->queue.running_on_store));
    return cache->timers.waiters.count ? earlier_of(due, cache->timers.next_due) : due;
}

void cache_close(Cache *cache)
{
    bool is_quiet = queue_close(&cache->queue);
    database_check_files(&cache->database);
    /* After an idle spell no proxy may follow, and nothing else would trim the store. */
    Moment now = clock_now();
    trim_now(&cache->database, now > cache->idle_at ? now : now - cache->settings.max_stale);
    if (!is_quiet)
        return;
    database_close(&cache->database);
    views_release(&cache->views);
    entry_table_release(&cache->entries);
    recent_ids_close(cache->fetcher.recent_ids);
    budget_close(cache->queue.tools.budget);
    stats_release(&cache->stats);
    free(cache->home);
    free(cache->user);
    free(cache);
}

typedef struct {
    Task task;
    Offload offload;
} OffloadTask;

static void run_offload(Task *task)
{
    const Offload *offload = &((OffloadTask *)task)->offload;
    if (offload->access == ACCESS_WRITE)
        task_begin_writing(task);
    else if (offload->access == ACCESS_READ)
        store_begin_reading(task->store);
    offload->work(offload->context, task->store);
    task->verdict = !task->store || task_end_transaction(task) ? VERDICT_DATA : VERDICT_FAILED;
}

static void end_offload(Task *task)
{
    const Offload *offload = &((OffloadTask *)task)->offload;
    offload->done(offload->context, task->verdict == VERDICT_DATA);
}

void cache_offload(Cache *cache, Offload offload)
{
    static const TaskKind ON_FILES = {
        .size = sizeof(OffloadTask), .work = run_offload, .release = end_offload};
    static const TaskKind ON_STORE = {
        .size = sizeof(OffloadTask), .uses_store = true, .work = run_offload, .release = end_offload};
    bool uses_store = offload.access != ACCESS_NONE;
    Task *task = queue_add(&cache->queue, uses_store ? &ON_STORE : &ON_FILES,
                           uses_store ? LANE_STORE : LANE_FILES, NULL, NULL);
    ((OffloadTask *)task)->offload = offload;
}

void cache_wait(Cache *cache, Waiter *waiter, WaitList *list, Moment due)
{
    waiter_wait(waiter, list, &cache->timers, due);
}

Duration cache_expire(Cache *cache)
{
    Settings settings;
    settings_resolve(cache->setup.settings, NULL, NULL, &settings);
    Invalidations *invalidations = &cache->database.invalidations;
    Moment latest = later_of(cache->stats.refreshed, invalidations->checkpoint.marked.expired_before);
    Duration early = latest ? latest + settings.min_interval - clock_now() : 0;
    if (early > 0)
        return early;
    Checkpoint *checkpoint = invalidations_revise(invalidations);
    checkpoint->marked.expired_before = checkpoint->revised;
    job_news_announce(&cache->news);
    return 0;
}

Moment cache_idle_at(const Cache *cache)
{
    return cache->callers ? MOMENT_NEVER_DUE : cache->idle_at;
}

void cache_keep_alive(Cache *cache, Duration idle_exit)
{
    cache->idle_at = later_of(cache->idle_at, clock_now() + idle_exit);
}

const Settings *cache_settings(const Cache *cache)
{
    return &cache->settings;
}

Usage *cache_usage(const Cache *cache)
{
    return cache->setup.usage;
}

const Stats *cache_stats(const Cache *cache)
{
    return &cache->stats;
}

double cache_tokens(Cache *cache)
{
    lookup_read_marks(cache);
    return budget_tokens(cache->queue.tools.budget, &cache->settings);
}

size_t cache_commands_waiting(const Cache *cache)
{
    return cache->queue.waiting_to_pay;
}

const char *cache_longest_running(const Cache *cache, Moment *began)
{
    for (const ListLink *link = cache->queue.running.first; link; link = link->next) {
        const Task *task = OWNER_OF(link, Task, in_queue);
        *began = task->began;
        if (task->lane == LANE_SERVER)
            return task->requester.request->command->name;
    }
    return NULL;
}

void cache_each_format(const Cache *cache, void (*visit)(void *context, const FormatReport *format),
                       void *context)
{
    for (size_t i = 0; i < LIMIT_VIEWS && cache->views.items[i]; i++) {
        const View *view = cache->views.items[i];
        const char *reason = view_problem(view, clock_now());
        visit(context, &(FormatReport){buffer_text(&view->command), reason, !reason && view->trust.case_count,
                                       view->size});
    }
}
