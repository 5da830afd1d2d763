/* volclava, with a second queue, `short`. TEST_LSF_LAB names the lab's script. */
#include "tests/system/drivers/outcomes.h"
#include "tests/system/drivers/unpackaged.h"

#include <criterion/criterion.h>
#include <inttypes.h>

static void submit(const Job *job, Words *argv)
{
    *argv = words_from(ARGV("bsub", "-o", "/dev/null", "-J"));
    words_adopt(argv, job->tasks ? formatted("%s[1-%u]", job->name, job->tasks) : duplicate(job->name));
    if (job->plan == PLAN_HELD)
        words_add(argv, "-H");
    if (job->plan == PLAN_RUNNING && !job->tasks) {
        words_add(argv, "-n");
        words_add(argv, "3");
    }
    if (job->value) {
        words_add(argv, "-P");
        words_add(argv, job->value);
    }
    words_adopt(argv,
                job->plan == PLAN_SHORT ? formatted("exit %d", job->exit_status) : duplicate("sleep 3600"));
}

/* Jobs with a longer history, and another user's. */
static void populate(Population *population)
{
    const Pattern changes[] = {
        ARGV("bswitch", "short", "{id}"),
        ARGV("bmod", "-J", "renamed", "{id}"),
        ARGV("bkill", "{id}"),
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const Job *job = population_submit(population, (Job){.plan = PLAN_HELD});
        Words argv = pattern_with_numbers(changes[i], &job->number, 1);
        cr_assert_eq(real(words_list(&argv))->status, 0, "%s failed", changes[i][0]);
        words_release(&argv);
    }
    add_held_job_of_user2(population, (Job){.name = "theirs"});
}

static const Pattern LAYOUTS[] = {
    ARGV("bjobs"),
    ARGV("bjobs", "-w"),
    ARGV("bjobs", "-a", "-w", "-W"),
    ARGV("bjobs", "-u", "user1"),
    ARGV("bjobs", "-l"),
    ARGV("bjobs", "-UF"),
    ARGV("bjobs", "-o", "stat"),
    ARGV("bjobs", "-o", "job_name proj_name exec_host jobid"),
    ARGV("bjobs", "-json", "-o", "jobid stat job_name"),
    ARGV("bjobs", "-json", "-o", "queue submit_time"),
    ARGV("bjobs", "-A"),
    ARGV("bjobs", "-p"),
    ARGV("bhist"),
    ARGV("bhist", "-w"),
    ARGV("bhist", "-l"),
    ARGV("bhist", "-l", "-n2"),
};

static void add_random_id(Random *random, const Population *population, Words *argv)
{
    const Job *job = random_job(random, population);
    uint64_t index = 1 + random_below(random, job->tasks ? job->tasks + 1 : 9);
    if (!job->tasks && !random_one_in(random, 8))
        words_adopt(argv, formatted("%" PRIu64, random_number(random, population)));
    else if (random_one_in(random, 4))
        words_adopt(argv, formatted("%" PRIu64, job->number));
    else if (random_one_in(random, 3))
        words_adopt(argv, formatted("%" PRIu64 "[%" PRIu64 "-13:5,2]", job->number, index));
    else
        words_adopt(argv, formatted("%" PRIu64 "[%" PRIu64 "]", job->number, index));
}

static void random_call(Random *random, const Population *population, Words *argv)
{
    *argv = words_from(RANDOM_OF(random, LAYOUTS));
    uint64_t ids = random_one_in(random, 2) ? 1 : 2 + random_below(random, 4);
    for (uint64_t i = random_one_in(random, 100) ? ids : 0; i < ids; i++)
        add_random_id(random, population, argv);
}

/* The lab must have LSB_MEMLIMIT_ENFORCE=y. LSF's shortest run limit is a minute. */
Test(scheduler, jobs_show_how_they_ended)
{
    const char *late = submit_line("bsub -W 1 -o /dev/null sleep 200");
    const char *fails = submit_line("bsub -o 'a b.%J.%I.out' 'echo oops; exit 3'");
    const char *greedy = submit_line("bsub -M 50 -o /dev/null \"" USE_300_MB "\"");
    const char *killed = submit_line("bsub -o /dev/null sleep 80");
    const char *blocked = submit_line("bsub -E false -o /dev/null true");
    await_shown("jobs", killed, " running");
    await_shown("jobs", blocked, "pre-exec command exited");
    shimmed(ARGV("bkill", killed, blocked));
    await_shown("jobs", fails, "Exit status  3\n");
    await_shown("logs", fails, "\noops\n");
    await_shown("jobs", killed, " cancelled\n");
    await_shown("jobs", greedy, " out_of_memory\n");
    await_shown("jobs", late, " timeout\n");
}

const Driver DRIVER = {
    .dialect = "lsf",
    .lab_variable = "TEST_LSF_LAB",
    .directory_variable = "LSF_LAB",
    .submit = submit,
    .cancel = ARGV("bkill", "{ids...}"),
    .listing = ARGV("bjobs", "-w"),
    .poll = ARGV("bjobs", "{id}"),
    .poll_ended = ARGV("bhist", "-l", "{id}"),
    .ended_text = "Done successfully",
    .formats =
        (const Pattern[]){
            ARGV("bjobs", "{ids...}"),
            ARGV("bjobs", "-a", "-w", "-W", "{ids...}"),
            ARGV("bjobs", "-l", "{ids...}"),
            ARGV("bjobs", "-UF", "{ids...}"),
            ARGV("bjobs", "-o", "stat", "{ids...}"),
            ARGV("bjobs", "-json", "-o", "jobid stat", "{ids...}"),
            ARGV("bhist", "{ids...}"),
            ARGV("bhist", "-l", "{ids...}"),
            NULL,
        },
    /* bhist's counters and the time that they run up to; then a running job's usage, in -W and in -l. */
    .ticking = ARGV("( +[0-9]+){7} *$", "states by .*", "[0-9]{3}:[0-9:.]{8} [0-9]+ +[0-9]+ +[0-9,]+",
                    "^.*Resource usage collected.*", "MEM: .*"),
    .has_arrays = true,
    .odd_names =
        ARGV("two words", "q'\"<&>=,\\ }, {", "\xff\xc3\xa9\xe6\x97\xa5\xe6\x9c\xac\xe8\xaa\x9e",
             "a_name_that_no_listing_has_room_for_and_that_is_wider_than_the_long_layout_wraps_at",
             "x\n4       user1   DONE  normal", "y\n\nJob <4>, User <user1>, Status <DONE>",
             "unsorted[9,2,5]", "one[7]", "odd[1-2]tail", "LSF is down. Please wait...", "No job found"),
    .odd_values = ARGV("p[3] q", "two\nlines"),
    .populate = populate,
    .random_call = random_call,
    .server = control_server,
};
