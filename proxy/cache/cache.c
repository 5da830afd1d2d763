#include "proxy/cache/core.h"

#include "common/memory.h"
#include "proxy/cache/roster.h"

#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

Cache *cache_open(const CacheSetup *setup)
{
    Cache *cache = allocate(sizeof *cache);
    const struct passwd *account = getpwuid(geteuid());
    cache->setup = *setup;
    cache->setup.runner = setup->runner ? setup->runner : &PROCESS_RUNNER;
    cache->user = account ? duplicate(account->pw_name) : formatted("%u", (unsigned)geteuid());
    cache->home = duplicate(account ? account->pw_dir : "/");
    cache->store_path = formatted("%s/" RUNTIME_STORE, setup->runtime->path);
    cache->budget = budget_open(setup->runtime->fd);
    cache->ledgers = ledgers_open();
    cache->workers.wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    cache->journal = journal_open(setup->runtime->fd);
    views_open(&cache->views);
    settings_resolve(setup->settings, (const char *const *)environ, NULL, &cache->settings);
    cache_keep_alive(cache, cache->settings.idle_exit);

    upkeep_open_store(cache);
    store_begin_reading(cache->store);
    notes_load(&cache->notes, cache->store);
    if (!upkeep_end_reading(cache))
        notes_release(&cache->notes);
    /* These marks earn nothing, as the proxy before this one may have been paid for them. */
    journal_read(&cache->journal, &cache->notes);
    return cache;
}

int cache_descriptor(const Cache *cache)
{
    return cache->workers.wake_fd;
}

Moment cache_advance(Cache *cache)
{
    workers_collect(cache);
    Moment due;
    do {
        upkeep_advance(cache);
        due = subjects_wake_due(&cache->subjects);
        due = earlier_of(due, gate_advance(cache));
    } while (cache->upkeep.state == STORE_MENDING && !cache->gate.running.count);
    return due;
}

void cache_close(Cache *cache)
{
    while (cache->gate.running.count) {
        gate_cancel_running(&cache->gate);
        poll(&(struct pollfd){.fd = cache->workers.wake_fd, .events = POLLIN}, 1, 100);
        workers_collect(cache);
    }
    gate_drop_queued(&cache->gate);
    upkeep_check_files(cache);
    if (cache->upkeep.state == STORE_IN_USE) {
        store_begin_writing(cache->store);
        notes_store(&cache->notes, cache->store);
        store_end(cache->store);
    }
    store_close(cache->store);
    views_release(&cache->views);
    subjects_release(&cache->subjects);
    notes_release(&cache->notes);
    journal_close(&cache->journal);
    close(cache->workers.wake_fd);
    ledgers_close(cache->ledgers);
    budget_close(cache->budget);
    free(cache->store_path);
    free(cache->home);
    free(cache->user);
    free(cache);
}

void cache_read_marks(Cache *cache)
{
    unsigned earned = journal_read(&cache->journal, &cache->notes);
    if (!earned)
        return;
    budget_earn(cache->budget, &cache->settings, earned);
    cache->gate.token_due = 0;
}

static void begin_round(Cache *cache)
{
    Landmarks *landmarks = notes_revise(&cache->notes);
    landmarks->round = landmarks->revised;
}

void cache_resolve(Cache *cache, const Request *request, Settings *settings)
{
    settings_reload(cache->setup.settings);
    settings_resolve(cache->setup.settings, cache->setup.environment, request->wire.environment, settings);
}

Moment cache_admit(Cache *cache, Request *request)
{
    Settings *settings = &request->settings;
    cache_resolve(cache, request, settings);
    cache->settings = *settings;
    cache_keep_alive(cache, settings->idle_exit);
    upkeep_note_request(cache, settings);
    Moment round = cache->notes.landmarks.round;
    if (!round || clock_now() - round >= settings->interval)
        begin_round(cache);
    return cache->notes.landmarks.round;
}

Duration cache_expire(Cache *cache)
{
    Settings settings;
    settings_reload(cache->setup.settings);
    settings_resolve(cache->setup.settings, NULL, NULL, &settings);
    Moment round = cache->notes.landmarks.round;
    Duration early = round ? round + settings.min_interval - clock_now() : 0;
    if (early > 0)
        return early;
    begin_round(cache);
    cache->forced = cache->notes.landmarks.round;
    roster_announce(cache);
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

const Stats *cache_stats(const Cache *cache)
{
    return &cache->stats;
}

double cache_tokens(Cache *cache)
{
    cache_read_marks(cache);
    return budget_tokens(cache->budget, &cache->settings);
}

typedef struct {
    Query query;
    Offload offload;
} OffloadQuery;

static void run_offload(Query *query)
{
    const Offload *offload = &((OffloadQuery *)query)->offload;
    if (offload->access == ACCESS_WRITE)
        query_begin_writing(query);
    else if (offload->access == ACCESS_READ)
        store_begin_reading(query->store);
    offload->work(offload->context, offload->access == ACCESS_NONE ? NULL : query->store);
    query->verdict =
        offload->access == ACCESS_NONE || query_end_transaction(query) ? VERDICT_DATA : VERDICT_FAILED;
}

static void end_offload(Query *query)
{
    const Offload *offload = &((OffloadQuery *)query)->offload;
    offload->done(offload->context, query->verdict == VERDICT_DATA);
}

void cache_offload(Cache *cache, Offload offload)
{
    static const TaskKind KIND = {
        .size = sizeof(OffloadQuery), .uses_store = true, .work = run_offload, .release = end_offload};
    ((OffloadQuery *)query_start(cache, &KIND, NULL, NULL, COST_NONE, RANK_WHOLE))->offload = offload;
}
