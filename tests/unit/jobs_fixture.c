#include "tests/unit/jobs_fixture.h"

#include "common/memory.h"
#include "store/jobs_row.h"
#include "tests/support/process.h"

#include <inttypes.h>

JobsFixture jobs;

static Words ids;
static Buffer texts;

void jobs_set_up(void)
{
    jobs = (JobsFixture){
        .directory = "/tmp/qshield-jobs.XXXXXX",
        .update = {.source = 7,
                   .began = HOUR,
                   .time = 1800000000,
                   .keep_ended = 24 * HOUR,
                   .was_understood = true,
                   .records_every_start = true},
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
    buffer_release(&texts);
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

typedef enum { JOB_LIST_REPLY, OUTCOMES_REPLY, DETAILS_REPLY } ReplyKind;

static size_t publish(const JobInfo *list, size_t count, ReplyKind kind)
{
    pass_seconds(1);
    JobDiff *diff = job_diff_open(jobs.directory);
    JobKeys asked = {0};
    (kind == DETAILS_REPLY ? store_needy_jobs : store_sought_jobs)(jobs.store, jobs.update.source, &asked);
    if (kind == JOB_LIST_REPLY)
        job_diff_recall(diff, jobs.store, jobs.update.source);
    for (size_t i = 0; i < count; i++)
        job_diff_add(diff, &list[i]);
    store_begin_writing(jobs.store);
    if (kind == JOB_LIST_REPLY)
        store_publish_job_list(jobs.store, &jobs.update, diff);
    else
        (kind == DETAILS_REPLY ? store_publish_details : store_publish_outcomes)(jobs.store, &jobs.update,
                                                                                 diff, &asked);
    cr_assert_eq(store_end(jobs.store), STORE_OK, "%s", store_problem(jobs.store));
    size_t result = kind == JOB_LIST_REPLY ? job_diff_news_count(diff) : asked.count;
    job_diff_close(diff);
    keys_release(&asked);
    return result;
}

size_t publish_job_list(const JobInfo *list, size_t count)
{
    return publish(list, count, JOB_LIST_REPLY);
}

void publish_outcomes(const JobInfo *list, size_t count)
{
    publish(list, count, OUTCOMES_REPLY);
}

size_t publish_details(const JobInfo *list, size_t count)
{
    return publish(list, count, DETAILS_REPLY);
}

static bool copy_job(void *copy, const JobInfo *job)
{
    *(JobInfo *)copy = *job;
    job_keep_texts(copy, &texts);
    return false;
}

JobInfo stored_job(JobKey key)
{
    JobInfo job = {.key = JOB_NONE};
    store_each_job(jobs.store, jobs.update.source, &(JobFilter){.keys = {key, key}}, copy_job, &job);
    cr_assert_eq(job.key, key);
    return job;
}

size_t sought_count(void)
{
    JobKeys keys = {0};
    store_sought_jobs(jobs.store, jobs.update.source, &keys);
    size_t count = keys.count;
    keys_release(&keys);
    return count;
}
