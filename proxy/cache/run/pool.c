#include "proxy/cache/run/pool.h"

#include "common/limits.h"
#include "common/log.h"

#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#define STACK_BYTES MIB
enum { IDLE_SECONDS = 3 };

void pool_open(Pool *pool, void (*perform)(ListLink *work))
{
    *pool = (Pool){.perform = perform, .wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, &attributes);
    pthread_cond_init(&pool->has_emptied, NULL);
    pthread_condattr_destroy(&attributes);
}

/* The descriptor is readable exactly while the list has members. */
static void add_done(Pool *pool, ListLink *work)
{
    list_append(&pool->done, work);
    if (pool->done.count == 1)
        eventfd_write(pool->wake_fd, 1);
}

static ListLink *await_work(Pool *pool)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += IDLE_SECONDS;
    pool->idle++;
    while (!pool->waiting.first && !pool->is_closing &&
           pthread_cond_timedwait(&pool->has_work, &pool->lock, &until) == 0)
        continue;
    pool->idle--;
    return pool->waiting.first;
}

static void *serve(void *context)
{
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    for (ListLink *work; (work = await_work(pool));) {
        list_leave(work);
        pthread_mutex_unlock(&pool->lock);
        pool->perform(work);
        pthread_mutex_lock(&pool->lock);
        add_done(pool, work);
    }
    pool->threads--;
    pthread_cond_signal(&pool->has_emptied);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool start_thread(Pool *pool)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    int cause = pthread_create(&thread, &attributes, serve, pool);
    pthread_attr_destroy(&attributes);
    if (cause)
        log_line("cannot start a thread: %s", strerror(cause));
    pool->threads += !cause;
    return !cause;
}

/* Work that can get no thread comes back undone. */
void pool_submit(Pool *pool, ListLink *work)
{
    pthread_mutex_lock(&pool->lock);
    list_append(&pool->waiting, work);
    if (pool->waiting.count > pool->idle && !start_thread(pool))
        add_done(pool, work);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
}

void pool_hand_back(Pool *pool, ListLink *work)
{
    pthread_mutex_lock(&pool->lock);
    add_done(pool, work);
    pthread_mutex_unlock(&pool->lock);
}

ListLink *pool_take_done(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    ListLink *work = pool->done.first;
    if (work)
        list_leave(work);
    if (work && !pool->done.count)
        eventfd_read(pool->wake_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&pool->lock);
    return work;
}

void pool_close(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_work);
    while (pool->threads)
        pthread_cond_wait(&pool->has_emptied, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&pool->has_work);
    pthread_cond_destroy(&pool->has_emptied);
    pthread_mutex_destroy(&pool->lock);
    close(pool->wake_fd);
}
