#include "tests/unit/jobs_fixture.h"

#include "common/memory.h"
#include "tests/support/process.h"

#include <inttypes.h>

JobsFixture jobs;

static Words ids;

void jobs_set_up(void)
{
    jobs = (JobsFixture){
        .directory = "/tmp/qshield-jobs.XXXXXX",
        .update = {.source = 7, .began = HOUR, .time = 1800000000, .keep_ended = 24 * HOUR},
    };
    cr_assert(mkdtemp(jobs.directory));
    char *path = formatted("%s/cache.db", jobs.directory);
    jobs.store = store_prepare(path, "boot");
    free(path);
}

void jobs_tear_down(void)
{
    store_close(jobs.store);
    must_run(ARGV("rm", "-rf", jobs.directory));
    words_release(&ids);
}

void pass_seconds(int64_t seconds)
{
    jobs.update.began += seconds * SECOND;
    jobs.update.time += seconds;
}

JobInfo job_in(JobKey key, JobState state)
{
    words_adopt(&ids, job_is_task(key)
                          ? formatted("%" PRIu64 ".%" PRIu64, job_number(key), job_task_index(key))
                          : formatted("%" PRIu64, job_number(key)));
    return (JobInfo){.key = key, .id = bytes_of(ids.items[ids.count - 1]), .state = state};
}

JobInfo job_that_exited(JobKey key, int exit_status)
{
    JobInfo job = job_in(key, exit_status ? JOB_FAILED : JOB_DONE);
    job.has_exit_status = true;
    job.exit_status = exit_status;
    return job;
}

static size_t publish(const JobInfo *list, size_t count, bool is_roster)
{
    pass_seconds(1);
    Intake *intake = intake_open(jobs.directory);
    JobKeys sought = {0};
    store_sought_jobs(jobs.store, jobs.update.source, &sought);
    if (is_roster)
        intake_recall(intake, jobs.store, jobs.update.source);
    for (size_t i = 0; i < count; i++)
        intake_add(intake, &list[i]);
    store_begin_writing(jobs.store);
    if (is_roster)
        store_publish_job_list(jobs.store, &jobs.update, intake);
    else
        store_publish_outcomes(jobs.store, &jobs.update, intake, &sought);
    cr_assert_eq(store_end(jobs.store), STORE_OK, "%s", store_problem(jobs.store));
    size_t news = intake_news_count(intake);
    intake_close(intake);
    keys_release(&sought);
    return news;
}

size_t publish_roster(const JobInfo *list, size_t count)
{
    return publish(list, count, true);
}

void publish_outcomes(const JobInfo *list, size_t count)
{
    publish(list, count, false);
}
