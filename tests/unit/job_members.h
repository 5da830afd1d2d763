/* For tests of the proxy's own queries: their recorded output, and a job's members as lines to compare. */
#ifndef QSHIELD_TESTS_JOB_MEMBERS_H
#define QSHIELD_TESTS_JOB_MEMBERS_H

#include "common/memory.h"
#include "tests/support/expect.h"
#include "tests/support/replay.h"

#include <inttypes.h>

/* Of the recorded call that has the command's arguments and variables. Releases the command. */
static inline Output recorded_output(const Recording *recording, Command *command)
{
    Words argv = words_from(ARGV(command->program));
    words_add_all(&argv, &command->args);
    const Recorded *found = NULL;
    for (size_t i = 0; i < recording->count; i++)
        if (words_are(&recording->calls[i].argv, words_list(&argv)))
            found = &recording->calls[i];
    cr_assert(found && words_are(&found->environment, words_list(&command->environment)));
    words_release(&argv);
    command_release(command);
    return found->output;
}

static inline const JobInfo *must_have(const Collected *jobs, JobKey key)
{
    cr_assert_eq(jobs->verdict, VERDICT_DATA);
    const JobInfo *job = collected_job(jobs, key);
    cr_assert(job, "job %" PRIu64 " is missing", job_number(key));
    return job;
}

static inline void expect_line(char *actual, const char *expected)
{
    cr_expect_str_eq(actual, expected);
    free(actual);
}

/* `state outcome signal|reason`, with `stuck` or `awaits` as the outcome of a job that needs a person. */
static inline void expect_fate(const Collected *jobs, JobKey key, const char *expected)
{
    static const char *const outcomes[] = {"-",         "success",      "exit",
                                           "signal",    "timeout",      "out_of_memory",
                                           "cancelled", "node_failure", "not_started"};
    const JobInfo *job = must_have(jobs, key);
    cr_expect(job->awaits_person || !job->stuck);
    const char *outcome = job->stuck ? "stuck" : job->awaits_person ? "awaits" : outcomes[job->outcome];
    expect_line(
        formatted("%s %s %d|%.*s", job_state_name(job->state), outcome, job->signal, BYTES_ARG(job->reason)),
        expected);
}

/* `work_dir|stdout|stderr` */
static inline void expect_paths(const Collected *jobs, JobKey key, const char *expected)
{
    const JobInfo *job = must_have(jobs, key);
    expect_line(formatted("%.*s|%.*s|%.*s", BYTES_ARG(job->work_dir), BYTES_ARG(job->stdout_path),
                          BYTES_ARG(job->stderr_path)),
                expected);
}

/* `CPUs KiB seconds` asked for, then `elapsed CPU-milliseconds KiB` used. */
static inline void expect_resources(const Collected *jobs, JobKey key, const char *expected)
{
    const JobResources *has = &must_have(jobs, key)->resources;
    expect_line(formatted("%" PRId64 " %" PRId64 " %" PRId64 "|%" PRId64 " %" PRId64 " %" PRId64, has->cpus,
                          has->memory_bytes / 1024, has->time_limit_seconds, has->elapsed_seconds,
                          has->cpu_milliseconds, has->peak_memory_bytes / 1024),
                expected);
}

#endif
