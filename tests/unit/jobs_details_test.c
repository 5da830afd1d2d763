#include "common/memory.h"
#include "tests/unit/jobs_fixture.h"

#define KEY job_plain(1)

TestSuite(job_details, .init = jobs_set_up, .fini = jobs_tear_down);

static DetailsNeed greatest_need(void)
{
    return store_greatest_need(jobs.store, jobs.update.source);
}

static bool ignore_job(void *context, const JobInfo *job)
{
    (void)context, (void)job;
    return false;
}

static DetailsNeed need_of(JobKey key)
{
    return store_first_job(jobs.store, jobs.update.source, (KeyRange){key, key}, false, ignore_job, NULL);
}

Test(job_details, they_are_fetched_once_and_outlast_the_job)
{
    publish_job_list(JOB_LIST(job_in(KEY, JOB_QUEUED)));
    publish_details(JOB_LIST({.key = KEY,
                              .submit_time = 100,
                              .stdout_path = bytes_of("/o"),
                              .reason = bytes_of("no room"),
                              .resources.cpus = 4}));
    expect_bytes(stored_job(KEY).reason, "no room");
    publish_job_list(JOB_LIST(job_in(KEY, JOB_RUNNING)));
    cr_expect_eq(greatest_need(), NEED_NONE);
    publish_job_list(NULL, 0);
    publish_outcomes(JOB_LIST(job_that_exited(KEY, 3)));
    JobInfo job = stored_job(KEY);
    expect_bytes(job.stdout_path, "/o");
    expect_bytes(job.reason, "");
    cr_expect(job.submit_time == 100 && job.resources.cpus == 4);
}

Test(job_details, they_are_fetched_again_when_there_is_more_to_learn)
{
    publish_job_list(JOB_LIST(job_in(KEY, JOB_QUEUED)));
    publish_details(NULL, 0);
    cr_expect_eq(greatest_need(), NEED_NONE);
    publish_job_list(JOB_LIST({.key = KEY, .state = JOB_HELD, .stuck = true}));
    cr_expect_eq(greatest_need(), NEED_STUCK);
    publish_details(NULL, 0);
    publish_job_list(JOB_LIST(job_in(KEY, JOB_RUNNING)));
    cr_expect_eq(greatest_need(), NEED_STARTED, "its log may be named after its host");
}

Test(job_details, a_job_list_that_has_them_needs_no_query)
{
    publish_job_list(JOB_LIST({.key = KEY,
                               .state = JOB_HELD,
                               .stuck = true,
                               .reason = bytes_of("why"),
                               .work_dir = bytes_of("/")}));
    cr_expect_eq(greatest_need(), NEED_NONE);
}

static void publish_many(size_t count, JobInfo job)
{
    JobInfo *list = allocate(count * sizeof *list);
    for (size_t i = 0; i < count; i++) {
        list[i] = job;
        list[i].key = job_plain(i + 1);
    }
    publish_job_list(list, count);
    free(list);
}

Test(job_details, a_query_is_bounded_and_has_the_asked_job)
{
    publish_many(1000, (JobInfo){0});
    JobKey last = job_plain(1000);
    cr_expect_eq(store_ask_details(jobs.store, jobs.update.source, keys_meant_by(last), NEED_USAGE), 1);
    cr_expect_eq(publish_details(NULL, 0), DETAILS_PER_QUERY);
    cr_expect_eq(need_of(last), NEED_NONE);
    cr_expect_eq(greatest_need(), NEED_WAITING);
}

Test(job_details, usage_waits_until_a_job_is_opened_and_may_lag)
{
    publish_many(100, (JobInfo){.state = JOB_DONE,
                                .start_time = 1,
                                .end_time = jobs.update.time,
                                .work_dir = bytes_of("/")});
    cr_expect_eq(publish_details(NULL, 0), 0);
    store_ask_details(jobs.store, jobs.update.source, keys_meant_by(KEY), NEED_USAGE);
    cr_expect_eq(publish_details(NULL, 0), 21);
    cr_expect_eq(need_of(KEY), NEED_USAGE);
    store_ask_details(jobs.store, jobs.update.source, keys_meant_by(KEY), NEED_USAGE);
    publish_details(JOB_LIST({.key = KEY, .state = JOB_DONE, .resources.cpu_milliseconds = 1500}));
    cr_expect_eq(stored_job(KEY).resources.cpu_milliseconds, 1500);
    cr_expect_eq(need_of(KEY), NEED_NONE);
}
