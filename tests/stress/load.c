#include "tests/stress/load.h"

#include "common/limits.h"
#include "tests/support/pattern.h"
#include "tests/support/random.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The last worker never repeats a call, so that the budget is always contested. */
enum { WORKERS = 4, WATCHED_JOBS = 8 };

typedef struct {
    pthread_t thread;
    Random random;
    uint64_t watched[WATCHED_JOBS]; /* its latest jobs */
    size_t submitted;
} Worker;

static Worker workers[WORKERS];
static atomic_bool stopping;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Observations observations;

static uint64_t observe(Ask ask, Pattern pattern, uint64_t number)
{
    Words argv = pattern_with_numbers(pattern, &number, 1);
    Process process = process_start(launch_by(THROUGH_SHIMS, words_list(&argv)));
    process.limit = MIB;
    Observation observation = {ask, number, process_finish(&process, PATIENCE)};
    if (ask == ASK_SUBMIT)
        observation.number = strtoull(buffer_text(&observation.ran.out), NULL, 10);
    words_release(&argv);
    pthread_mutex_lock(&lock);
    observations.items =
        make_room(observations.items, observations.count, &observations.capacity, sizeof observation);
    observations.items[observations.count++] = observation;
    pthread_mutex_unlock(&lock);
    return observation.number;
}

static void poll_job(Worker *worker, uint64_t number)
{
    uint64_t choice = random_below(&worker->random, 6);
    if (choice == 0)
        observe(ASK_LISTING, ARGV("qstat"), 0);
    else if (choice == 1)
        observe(ASK_ACCOUNTING, ARGV("qacct", "-j", "{id}"), number);
    else
        observe(ASK_JOB, ARGV("qstat", "-j", "{id}"), number);
}

/* The job that it stops watching is deleted, so that the queue keeps its size. */
static void submit(Worker *worker)
{
    const Pattern kinds[] = {
        ARGV("qsub", "-terse", "-h", "sleep", "0.4"),
        ARGV("qsub", "-terse", "sleep", "0.4"),
        ARGV("qsub", "-terse", "sleep", "3"),
    };
    uint64_t *slot = &worker->watched[worker->submitted % WATCHED_JOBS];
    if (*slot)
        observe(ASK_CHANGE, ARGV("qdel", "{id}"), *slot);
    uint64_t number = observe(ASK_SUBMIT, RANDOM_OF(&worker->random, kinds), 0);
    if (!number)
        return;
    *slot = number;
    worker->submitted++;
    poll_job(worker, number);
}

static void take_turn(Worker *worker)
{
    uint64_t number = RANDOM_OF(&worker->random, worker->watched);
    uint64_t choice = random_below(&worker->random, 40);
    if (!number || choice < 2) {
        submit(worker);
        return;
    }
    if (choice < 4)
        observe(ASK_CHANGE, ARGV(choice == 2 ? "qrls" : "qdel", "{id}"), number);
    poll_job(worker, number);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    for (uint64_t turn = 1; !stopping; turn++) {
        if (worker == &workers[WORKERS - 1])
            observe(ASK_UNCACHED, ARGV("qstat", "-u", "nobody{id}"), turn);
        else
            take_turn(worker);
        clock_sleep(10 * MILLISECOND);
    }
    return NULL;
}

void load_start(void)
{
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].random.state = number_from_environment("TEST_SEED", 1) * WORKERS + i;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            abort();
    }
}

Observations load_stop(void)
{
    stopping = true;
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i].thread, NULL);
    return observations;
}
