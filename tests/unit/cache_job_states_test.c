/* What the watch makes of the states that it sees. Each watch begins at a whole second and takes half of one.
 */
#include "proxy/cache/model/job_states.h"

#include <criterion/criterion.h>

enum { EPOCH = 1700000000 };
#define AT(seconds) (HOUR + (Duration)((seconds)*SECOND))
#define WATCH(coverage, seconds, ...)                                                                        \
    watch(coverage, seconds, (const JobInfo[]){__VA_ARGS__, {.key = JOB_NONE}})

static JobStates states;

static void tear_down(void)
{
    job_states_release(&states);
}

TestSuite(job_states, .fini = tear_down);

static void watch(Coverage coverage, int seconds, const JobInfo *jobs)
{
    JobStates seen = {0};
    for (; jobs->key != JOB_NONE; jobs++)
        job_states_observe(&seen, jobs, AT(seconds + 0.5), EPOCH + seconds);
    job_states_merge(&states, &seen, coverage, AT(seconds), AT(seconds + 0.5));
    job_states_release(&seen);
}

static Moment since(uint64_t number)
{
    return job_states_find(&states, job_plain(number))->since;
}

Test(job_states, a_job_that_is_first_seen_counts_from_its_own_times)
{
    WATCH(COVERS_OWN_JOBS, 100, {.key = job_plain(1), .submit_time = EPOCH + 10},
          {.key = job_plain(2), .state = JOB_RUNNING, .start_time = EPOCH + 50}, {.key = job_plain(3)});
    cr_expect_eq(since(1), AT(10.5));
    cr_expect_eq(since(2), AT(52.5));
    cr_expect_eq(since(3), AT(100.5));
}

Test(job_states, only_the_job_that_changed_or_left_is_expired)
{
    WATCH(COVERS_OWN_JOBS, 0, {.key = job_plain(0)}, {.key = job_plain(1)}, {.key = job_plain(2)});
    WATCH(COVERS_OWN_JOBS, 2, {.key = job_plain(0)}, {.key = job_plain(1), .state = JOB_RUNNING});
    cr_expect(since(0) == AT(0.5) && since(1) == AT(2.5) && since(2) == AT(2.5));
    cr_expect_eq(states.own_live, 2);
    JobKeys changed = {0};
    job_states_changed_since(&states, AT(1), &changed);
    cr_expect_eq(changed.count, 2);
    keys_release(&changed);
}

Test(job_states, any_task_changes_its_array)
{
    WATCH(COVERS_OWN_JOBS, 0, {.key = job_task(7, 1)}, {.key = job_task(7, 2)});
    WATCH(COVERS_OWN_JOBS, 2, {.key = job_task(7, 2)}, {.key = job_task(7, 1)});
    cr_expect_eq(since(7), AT(0.5));
    WATCH(COVERS_OWN_JOBS, 4, {.key = job_task(7, 1), .state = JOB_DONE}, {.key = job_task(7, 2)});
    cr_expect_eq(since(7), AT(4.5));
}

Test(job_states, two_kinds_of_query_may_disagree_on_a_hold)
{
    WATCH(COVERS_OWN_JOBS, 0, {.key = job_plain(1), .state = JOB_HELD});
    WATCH(COVERS_ASKED, 2, {.key = job_plain(1)});
    WATCH(COVERS_OWN_JOBS, 4, {.key = job_plain(1), .state = JOB_HELD});
    cr_expect_eq(since(1), AT(0.5));
    WATCH(COVERS_OWN_JOBS, 6, {.key = job_plain(1)});
    cr_expect_eq(since(1), AT(6.5));
}

Test(job_states, a_list_says_nothing_of_a_younger_job_or_of_another_users)
{
    job_states_ask(&states, job_plain(1), true, AT(0.2));
    job_states_ask(&states, job_plain(2), false, AT(-1));
    WATCH(COVERS_OWN_JOBS, 0, {.key = job_plain(3)});
    cr_expect_eq(job_states_find(&states, job_plain(1))->confirmed, 0);
    cr_expect_eq(job_states_find(&states, job_plain(2))->confirmed, 0);
}

Test(job_states, too_many_jobs_end_the_watch_until_fewer_are_listed)
{
    WATCH(COVERS_OWN_JOBS, 0, {.key = job_plain(0)});
    WATCH(COVERS_OWN_JOBS, 2, {.key = job_plain(0), .state = JOB_RUNNING});
    for (uint64_t number = 1; number < MOST_WATCHED_JOBS; number++)
        cr_assert(job_states_ask(&states, job_plain(number), true, AT(3)));
    cr_expect_null(job_states_ask(&states, job_plain(MOST_WATCHED_JOBS), true, AT(3)));
    cr_expect_null(job_states_ask(&states, job_plain(1), true, AT(3)));
    cr_expect(states.is_given_up && !states.capacity && !states.confirmed);
    cr_expect_eq(states.changed, AT(2.5));
    WATCH(COVERS_OWN_JOBS, 4, {.key = job_plain(1)});
    cr_expect(!states.is_given_up && states.confirmed == AT(4) && states.own_live == 1);
}

Test(job_states, a_list_of_too_many_jobs_confirms_none)
{
    WATCH(COVERS_OWN_JOBS, 0, {.key = job_plain(1)});
    JobStates seen = {0};
    for (uint64_t number = 0; number <= MOST_WATCHED_JOBS; number++)
        job_states_observe(&seen, &(JobInfo){.key = job_plain(number)}, AT(2.5), EPOCH);
    job_states_merge(&states, &seen, COVERS_OWN_JOBS, AT(2), AT(2.5));
    cr_expect(states.is_given_up && !states.confirmed && !job_states_find(&states, job_plain(1)));
    job_states_forget_idle(&states, AT(600));
    cr_expect(job_states_ask(&states, job_plain(1), true, AT(600)));
}
