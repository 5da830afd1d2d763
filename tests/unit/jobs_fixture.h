/* A store in a directory of its own, and job lists, outcomes and details to publish in it. */
#ifndef QSHIELD_TESTS_JOBS_FIXTURE_H
#define QSHIELD_TESTS_JOBS_FIXTURE_H

#include "store/jobs_details.h"
#include "store/jobs_outcomes.h"
#include "store/jobs_update.h"
#include "tests/support/expect.h"

typedef struct {
    char directory[sizeof "/tmp/qshield-jobs.XXXXXX"];
    Store *store;
    JobsUpdate update; /* each publication moves its clocks on by a second */
} JobsFixture;

extern JobsFixture jobs;

void jobs_set_up(void);
void jobs_tear_down(void);
void pass_seconds(int64_t seconds);

/* With Grid Engine's spelling of its id. */
JobInfo job_in(JobKey key, JobState state);
JobInfo job_that_exited(JobKey key, int exit_status);

#define JOB_LIST(...) (const JobInfo[]){__VA_ARGS__}, sizeof((const JobInfo[]){__VA_ARGS__}) / sizeof(JobInfo)

/* Returns how many jobs the diff took for news. */
size_t publish_job_list(const JobInfo *list, size_t count);
/* As the answer about all that is sought. */
void publish_outcomes(const JobInfo *list, size_t count);
/* As the answer about the jobs that need them. Returns how many those were. */
size_t publish_details(const JobInfo *list, size_t count);

/* Its texts last until the next call. It must be there. */
JobInfo stored_job(JobKey key);
size_t sought_count(void);

#endif
