#include "proxy/cache/core.h"

#include "common/log.h"

#include <string.h>
#include <sys/eventfd.h>

static void hand_back(Query *query)
{
    Workers *workers = &query->cache->workers;
    query->next_done = workers->done;
    while (!atomic_compare_exchange_weak(&workers->done, &query->next_done, query))
        continue;
    eventfd_write(workers->wake_fd, 1);
}

static void store_notes(Query *query)
{
    if (query->notes.stored == query->notes.landmarks.revised)
        return;
    query_begin_writing(query);
    notes_store(&query->notes, query->store);
    query->notes_stored = query_end_transaction(query);
}

void workers_perform(Query *query)
{
    if (query->kind->uses_store) {
        query->store = store_connect(query->cache->store_path);
        store_notes(query);
    }
    query->kind->work(query);
    store_close(query->store);
    query->store = NULL;
    hand_back(query);
}

static void *perform_on_thread(void *query)
{
    workers_perform(query);
    return NULL;
}

void workers_start(Query *query)
{
    void (*start_work)(Query *) = query->cache->setup.start_work;
    int cause = start_work ? 0 : pthread_create(&query->thread, NULL, perform_on_thread, query);
    query->has_thread = !start_work && !cause;
    if (start_work)
        start_work(query);
    if (cause) {
        log_line("cannot start a thread: %s", strerror(cause));
        hand_back(query);
    }
}

/* The descriptor is read only after the threads have ended, and so have written to it. */
void workers_collect(Cache *cache)
{
    for (Query *done; (done = atomic_exchange(&cache->workers.done, NULL));) {
        while (done) {
            Query *query = done;
            done = query->next_done;
            if (query->has_thread)
                pthread_join(query->thread, NULL);
            gate_conclude(query);
        }
        eventfd_t count;
        eventfd_read(cache->workers.wake_fd, &count);
    }
}
