/* However many jobs are polled, few real commands run. */
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>

enum { FIRST_SWEEP_COMMANDS = 10 };

static void sweep(const Population *population, Pattern pattern)
{
    for (size_t i = 0; i < population->count; i++) {
        const Job *job = &population->jobs[i];
        const Ran *ran = ask(THROUGH_SHIMS, pattern, job);
        cr_assert(ran->status == 0 && ran_printed(ran, job->name),
                  "job %" PRIu64 " is missing: exit %d: %s%s", job->number, ran->status,
                  buffer_text(&ran->out), buffer_text(&ran->err));
    }
}

static void expect_one_command_an_interval(const Population *population, Pattern pattern, size_t at_least)
{
    session_set("QSHIELD_INTERVAL=2s");
    size_t before = real_status_commands();
    Moment began = clock_now();
    size_t sweeps = 0;
    for (bool last = false; !last; sweeps++) {
        last = clock_now() - began > 4 * SECOND;
        sweep(population, pattern);
        clock_sleep(300 * MILLISECOND);
    }
    Duration took = clock_now() - began;
    size_t used = real_status_commands() - before;
    fprintf(stderr, "%s: then %zu for %zu sweeps in %.1f s, at an interval of 2 s\n", DRIVER.dialect, used,
            sweeps, in_seconds(took));
    cr_expect_leq(used, (size_t)(took / (2 * SECOND)) + 1, "%zu real commands:\n%s", used,
                  real_commands_text());
    cr_expect_geq(used, at_least, "the answers were never refreshed");
}

static Population check_first_sweep(Route route, Plan plan, Pattern pattern)
{
    /* So that the count does not depend on how long the sweep takes. */
    session_set("QSHIELD_INTERVAL=10m");
    session_set("QSHIELD_WATCH=none");
    Population population = {0};
    submit_jobs(route, &population, plan, number_from_environment("TEST_JOBS", 1000));
    await_short_jobs(&population);
    sweep(&population, pattern);
    size_t used = real_status_commands();
    fprintf(stderr, "%s: %zu real commands for the first sweep of %zu %s jobs submitted %s the shims\n",
            DRIVER.dialect, used, population.count, plan == PLAN_HELD ? "held" : "ended",
            route == THROUGH_SHIMS ? "through" : "around");
    cr_expect_leq(used, FIRST_SWEEP_COMMANDS, "%zu real commands:\n%s", used, real_commands_text());
    return population;
}

Test(scheduler, polling_jobs_submitted_through_the_shims)
{
    Population population = check_first_sweep(THROUGH_SHIMS, PLAN_HELD, DRIVER.poll);
    expect_one_command_an_interval(&population, DRIVER.poll, 1);
}

Test(scheduler, polling_jobs_submitted_around_the_shims)
{
    Population population = check_first_sweep(AROUND_SHIMS, PLAN_HELD, DRIVER.poll);
    expect_one_command_an_interval(&population, DRIVER.poll, 1);
}

Test(scheduler, polling_jobs_that_have_ended)
{
    Population population = check_first_sweep(THROUGH_SHIMS, PLAN_SHORT, DRIVER.poll_ended);
    expect_one_command_an_interval(&population, DRIVER.poll_ended, 0);
}

/* Each submit earns the token that its status call spends, so the bucket never comes near empty. */
Test(scheduler, a_submit_is_seen_at_once_and_without_waiting)
{
    session_set("QSHIELD_INTERVAL=10m");
    size_t submits = number_from_environment("TEST_SUBMITS", 100);
    Duration slowest = 0;
    for (size_t i = 0; i < submits; i++) {
        Job job = {.plan = PLAN_HELD};
        submit_job(THROUGH_SHIMS, &job);
        const Ran *ran = ask(THROUGH_SHIMS, i % 2 ? DRIVER.poll : DRIVER.listing, &job);
        cr_assert(ran_printed(ran, job.name), "submit %zu, job %" PRIu64 " is missing: %s", i, job.number,
                  buffer_text(&ran->err));
        slowest = later_of(slowest, ran->ended - ran->began);
        cr_assert_geq(proxy_counter("budget", "tokens"), 1, "the budget ran out at submit %zu:\n%s", i,
                      real_commands_text());
    }
    fprintf(stderr, "%s: %zu submits, %zu real status commands, slowest call %.2f s\n", DRIVER.dialect,
            submits, real_status_commands(), in_seconds(slowest));
}

Test(scheduler, a_deleted_job_leaves_the_listing_at_once)
{
    session_set("QSHIELD_INTERVAL=10m");
    Population population = {0};
    submit_jobs(THROUGH_SHIMS, &population, PLAN_HELD, 2);
    const Job *job = &population.jobs[0];
    cr_assert(ran_printed(ask(THROUGH_SHIMS, DRIVER.listing, NULL), job->name));
    cr_assert_eq(ask(THROUGH_SHIMS, DRIVER.cancel, job)->status, 0);
    WAIT_UNTIL(!ran_printed(ask(AROUND_SHIMS, DRIVER.listing, NULL), job->name));
    const Ran *listing = ask(THROUGH_SHIMS, DRIVER.listing, NULL);
    cr_expect_not(ran_printed(listing, job->name));
    cr_expect(ran_printed(listing, population.jobs[1].name));
}

Test(scheduler, a_job_shown_by_id_is_in_the_next_listing)
{
    session_set("QSHIELD_INTERVAL=10m");
    session_set("QSHIELD_WATCH=none");
    for (int i = 0; i < 8; i++) {
        ask(THROUGH_SHIMS, DRIVER.listing, NULL);
        Job job = {.plan = PLAN_HELD};
        submit_job(AROUND_SHIMS, &job);
        cr_assert(ran_printed(ask(THROUGH_SHIMS, DRIVER.poll, &job), job.name));
        cr_expect(ran_printed(ask(THROUGH_SHIMS, DRIVER.listing, NULL), job.name), "job %d", i);
    }
}

/* With this interval, nothing but the watch can show the end before the test gives up. */
Test(scheduler, a_job_that_ends_round_the_shims_is_seen_to)
{
    session_set("QSHIELD_INTERVAL=10m");
    Population population = {0};
    submit_jobs(THROUGH_SHIMS, &population, PLAN_RUNNING, 6);
    for (size_t i = 0; i < 2; i++) {
        const Job *job = &population.jobs[i];
        sweep(&population, DRIVER.poll);
        cr_assert(ran_printed(ask(THROUGH_SHIMS, DRIVER.listing, NULL), job->name));
        cr_assert_eq(ask(AROUND_SHIMS, DRIVER.cancel, job)->status, 0);
        WAIT_UNTIL(!ran_printed(ask(THROUGH_SHIMS, DRIVER.listing, NULL), job->name));
        population.jobs[i] = population.jobs[--population.count];
    }
}
