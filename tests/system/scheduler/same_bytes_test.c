/* The shim's stdout, stderr and exit status are the real command's. */
#include "tests/support/tool_calls.h"
#include "tests/system/scheduler/lab.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static size_t compared;

static void expect_same(Streams streams, const Words *argv)
{
    static int differences;
    compared++;
    char *difference = difference_from_real(streams, words_list(argv));
    cr_expect_null(difference, "%s%s: %s", words_joined(argv), streams == STREAMS_APART ? "" : " 2>&1",
                   difference);
    differences += difference != NULL;
    cr_assert_lt(differences, 10, "too many differences to go on");
    free(difference);
}

/* Equal bytes prove little if the self-check has turned slicing off. */
static void expect_slicing(void)
{
    int64_t hits = proxy_counter("calls", "hit");
    fprintf(stderr, "%s: %zu calls compared, with %" PRId64 " cache hits and %zu real commands\n",
            DRIVER.dialect, compared, hits, real_status_commands());
    const char *rejected = rejected_views();
    cr_expect_str_empty(rejected, "the self-check rejected:\n%s", rejected);
    cr_expect_gt(hits, 0);
}

Test(scheduler, known_unknown_finished_and_mixed_ids)
{
    session_set("QSHIELD_INTERVAL=30m");
    session_set("QSHIELD_WATCH=none");
    lift_budget();
    Population population = {0};
    submit_jobs(THROUGH_SHIMS, &population, PLAN_HELD, 2);
    submit_jobs(THROUGH_SHIMS, &population, PLAN_SHORT, 2);
    await_short_jobs(&population);
    /* The first pass earns the views their trust; the second, with other ids, gets slices. */
    for (size_t pass = 0; pass < 2; pass++) {
        uint64_t known = population.jobs[pass].number;
        uint64_t finished = population.jobs[2 + pass].number;
        uint64_t unknown = 900000 + pass;
        const uint64_t cases[][4] = {
            {1, known},
            {1, unknown},
            {1, finished},
            {3, known, unknown, finished},
            {3, unknown, finished, known},
        };
        for (const Pattern *format = DRIVER.formats; *format; format++) {
            for (size_t i = 0; i < COUNT_OF(cases); i++) {
                Words argv = pattern_with_numbers(*format, cases[i] + 1, cases[i][0]);
                expect_same(STREAMS_APART, &argv);
                expect_same(STREAMS_ONE_FILE, &argv);
                words_release(&argv);
            }
        }
    }
    expect_slicing();
}

/* Not finding a job is good only briefly, and so is a bhist that does not show its end. */
static bool lasts_a_round(ToolCall call, const Job *job, const Ran *ran)
{
    bool is_found = ran->status == 0 && (!call.per_job || ran_printed(ran, job->name));
    return is_found && strcmp(call.pattern[0], "bhist") != 0;
}

static void check_tool_call(ToolCall call, void *context)
{
    const Population *population = context;
    /* volclava has no bacct. */
    if (access(session_path(formatted("counted/%s", call.pattern[0])), F_OK) != 0)
        return;
    for (size_t i = 0; i < (call.per_job ? population->count : 1); i++) {
        const Job *job = &population->jobs[i];
        Words argv = pattern_with_numbers(call.pattern, &job->number, 1);
        expect_same(STREAMS_APART, &argv);
        size_t before = real_status_commands();
        if (lasts_a_round(call, job, shimmed(words_list(&argv))))
            cr_expect_eq(real_status_commands(), before, "not cached: %s", words_joined(&argv));
        words_release(&argv);
    }
}

Test(scheduler, calls_of_workflow_tools)
{
    session_set("QSHIELD_INTERVAL=30m");
    session_set("QSHIELD_WATCH=none");
    lift_budget();
    Population population = {0};
    submit_jobs(AROUND_SHIMS, &population, PLAN_HELD, 3);
    submit_jobs(AROUND_SHIMS, &population, PLAN_SHORT, 3);
    await_short_jobs(&population);
    each_tool_call(DRIVER.dialect, check_tool_call, &population);
    cr_expect_gt(compared, 10);
    expect_slicing();
}

static void populate(Population *population)
{
    submit_jobs(AROUND_SHIMS, population, PLAN_RUNNING, 2);
    submit_jobs(THROUGH_SHIMS, population, PLAN_HELD, 4);
    for (const char *const *name = DRIVER.odd_names; name && *name; name++) {
        Job job = {.plan = PLAN_HELD};
        snprintf(job.name, sizeof job.name, "%s", *name);
        population_submit(population, job);
    }
    for (const char *const *value = DRIVER.odd_values; value && *value; value++)
        population_submit(population, (Job){.plan = PLAN_HELD, .value = *value});
    for (Plan plan = PLAN_HELD; DRIVER.has_arrays && plan <= PLAN_SHORT; plan++)
        population_submit(population, (Job){.plan = plan, .tasks = plan == PLAN_HELD ? 12 : 3});
    if (DRIVER.populate)
        DRIVER.populate(population);
    population_submit(population, (Job){.plan = PLAN_SHORT, .exit_status = 3});
    submit_jobs(THROUGH_SHIMS, population, PLAN_SHORT, 2);
    await_short_jobs(population);
}

static void random_format(Random *random, const Population *population, Words *argv)
{
    size_t formats = 1;
    while (DRIVER.formats[formats])
        formats++;
    uint64_t numbers[5];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = random_number(random, population);
    Pattern format = DRIVER.formats[random_below(random, formats)];
    *argv = pattern_with_numbers(format, numbers, 1 + random_below(random, COUNT_OF(numbers)));
}

Test(scheduler, random_calls)
{
    session_set("QSHIELD_INTERVAL=30m");
    session_set("QSHIELD_WATCH=none");
    lift_budget();
    Population population = {0};
    populate(&population);
    /* The first pass earns the bulk queries, the second their trust, and the third gets slices. */
    enum { PASSES = 3 };
    int64_t hits_before = 0;
    size_t calls = number_from_environment("TEST_CALLS", 5000) / 2;
    for (int pass = 0; pass < PASSES; pass++) {
        Random random = {number_from_environment("TEST_SEED", 1)};
        shimmed(ARGV("qshield", "refresh"));
        hits_before = pass ? proxy_counter("calls", "hit") : 0;
        for (size_t i = 0; i < calls; i++) {
            Words argv = {0};
            (DRIVER.random_call ? DRIVER.random_call : random_format)(&random, &population, &argv);
            expect_same(random_one_in(&random, 5) ? STREAMS_ONE_FILE : STREAMS_APART, &argv);
            words_release(&argv);
        }
    }
    fprintf(stderr, "%s: %" PRId64 " hits in the last pass of %zu\n", DRIVER.dialect,
            proxy_counter("calls", "hit") - hits_before, calls);
    expect_slicing();
}
