/*
 * For the schedulers that Debian does not package. Their lab scripts are not part of the project. Besides the
 * usual verbs they take `stop`, `start`, `freeze` and `thaw` for the server, and they have a user2.
 */
#ifndef QSHIELD_TESTS_UNPACKAGED_H
#define QSHIELD_TESTS_UNPACKAGED_H

#include "common/memory.h"
#include "tests/system/driver.h"

static inline void control_server(ServerAction action)
{
    static const char *const VERBS[] = {
        [SERVER_STOP] = "stop",
        [SERVER_START] = "start",
        [SERVER_FREEZE] = "freeze",
        [SERVER_THAW] = "thaw",
    };
    lab_command(ARGV(VERBS[action]));
}

/* It gets the next number, as nobody else submits in a lab. */
static inline void add_held_job_of_user2(Population *population, Job job)
{
    Words submit = {0};
    Words argv = words_from(ARGV("run", "user2"));
    DRIVER.submit(&job, &submit);
    words_add_all(&argv, &submit);
    lab_command(words_list(&argv));
    job.number = population->jobs[population->count - 1].number + 1;
    population->jobs = make_room(population->jobs, population->count, &population->capacity, sizeof job);
    population->jobs[population->count++] = job;
    words_release(&submit);
    words_release(&argv);
}

#endif
