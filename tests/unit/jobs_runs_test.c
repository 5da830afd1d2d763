/* A job is its id and its run: ids are reused, jobs are requeued, and accounting keeps every run. */
#include "store/jobs_history.h"
#include "tests/unit/jobs_fixture.h"

#define KEY job_plain(2)
#define LAG_SECONDS (ACCOUNTING_LAG / SECOND)

TestSuite(job_runs, .init = jobs_set_up, .fini = jobs_tear_down);

static JobInfo submitted_now(JobState state)
{
    JobInfo job = job_in(KEY, state);
    job.submit_time = jobs.update.time;
    return job;
}

static JobInfo record_of(const JobInfo *job, int exit_status)
{
    JobInfo record = job_that_exited(KEY, exit_status);
    record.submit_time = job->submit_time;
    record.start_time = record.end_time = jobs.update.time;
    record.outcome = exit_status ? OUTCOME_EXIT : OUTCOME_SUCCESS;
    return record;
}

/* Leaves it listed as Grid Engine does, and returns its record. */
static JobInfo run_to_success(void)
{
    pass_seconds(1);
    JobInfo first = submitted_now(JOB_ENDED);
    publish_job_list(&first, 1);
    JobInfo record = record_of(&first, 0);
    record.stdout_path = bytes_of("/first.o2");
    publish_outcomes(&record, 1);
    cr_assert_eq(stored_job(KEY).state, JOB_DONE);
    return record;
}

static void expect_only_the_later_record_counts(const JobInfo *first_record, const JobInfo *second)
{
    publish_outcomes(first_record, 1);
    cr_expect_eq(stored_job(KEY).state, JOB_ENDED);
    cr_expect_eq(sought_count(), 1);
    publish_outcomes(JOB_LIST(*first_record, record_of(second, 7)));
    JobInfo job = stored_job(KEY);
    cr_expect(job.state == JOB_FAILED && job.exit_status == 7 && job.outcome == OUTCOME_EXIT);
    expect_bytes(job.stdout_path, "");
}

Test(job_runs, a_reused_id_that_is_first_seen_ended)
{
    JobInfo first_record = run_to_success();
    JobInfo second = submitted_now(JOB_ENDED);
    publish_job_list(&second, 1);
    expect_only_the_later_record_counts(&first_record, &second);
}

Test(job_runs, a_reused_id_that_is_seen_running_without_its_submit_time)
{
    JobInfo first_record = run_to_success();
    JobInfo second = submitted_now(JOB_RUNNING);
    publish_job_list(JOB_LIST({.key = KEY, .state = JOB_RUNNING, .start_time = jobs.update.time}));
    publish_job_list(NULL, 0);
    expect_only_the_later_record_counts(&first_record, &second);
}

Test(job_runs, a_reused_id_that_only_a_submit_showed)
{
    JobInfo first_record = run_to_success();
    JobInfo second = submitted_now(JOB_ENDED);
    publish_job_list(NULL, 0);
    store_seek_submitted(jobs.store, &jobs.update, KEY, second.submit_time);
    expect_only_the_later_record_counts(&first_record, &second);
}

Test(job_runs, a_reused_id_that_nothing_showed)
{
    JobInfo first_record = run_to_success();
    publish_job_list(NULL, 0);
    publish_outcomes(NULL, 0);
    cr_expect_eq(sought_count(), 0);
    store_seek_latest_outcome(jobs.store, jobs.update.source, KEY, jobs.update.began);
    cr_expect(store_progress(jobs.store, jobs.update.source, ALL_KEYS).seeking);
    JobInfo second = submitted_now(JOB_ENDED);
    publish_outcomes(JOB_LIST(first_record, record_of(&second, 7)));
    cr_expect_eq(stored_job(KEY).exit_status, 7);
}

Test(job_runs, an_ended_job_listed_beside_the_live_one_of_its_number)
{
    JobInfo list[] = {submitted_now(JOB_ENDED),
                      {.key = KEY, .state = JOB_RUNNING, .start_time = jobs.update.time + 1}};
    publish_job_list(list, 2);
    publish_details(JOB_LIST({.key = KEY, .stdout_path = bytes_of("/second.o2")}));
    publish_job_list(list, 2);
    cr_expect_eq(stored_job(KEY).state, JOB_RUNNING);
    expect_bytes(stored_job(KEY).stdout_path, "/second.o2");
}

Test(job_runs, a_job_that_was_requeued_and_purged_unseen)
{
    JobInfo first = submitted_now(JOB_RUNNING);
    JobInfo failure = record_of(&first, 3);
    failure.reason = bytes_of("NonZeroExitCode");
    publish_job_list(&failure, 1);
    cr_expect_eq(sought_count(), 0);
    JobInfo second = submitted_now(JOB_RUNNING);
    publish_job_list(NULL, 0);
    cr_expect_eq(sought_count(), 1);
    publish_outcomes(JOB_LIST(record_of(&second, 0)));
    JobInfo job = stored_job(KEY);
    cr_expect(job.state == JOB_DONE && job.outcome == OUTCOME_SUCCESS && !job.reason.size);
}

Test(job_runs, a_record_from_a_host_whose_clock_is_behind_counts_after_the_lag)
{
    JobInfo record = job_that_exited(KEY, 3);
    record.end_time = jobs.update.time - 30;
    publish_job_list(JOB_LIST({.key = KEY, .state = JOB_RUNNING, .start_time = jobs.update.time}));
    publish_job_list(NULL, 0);
    publish_outcomes(&record, 1);
    cr_expect_eq(stored_job(KEY).state, JOB_ENDED);
    pass_seconds(LAG_SECONDS);
    publish_outcomes(&record, 1);
    cr_expect_eq(stored_job(KEY).state, JOB_FAILED);
}

static JobInfo error_record(void)
{
    return (JobInfo){.key = KEY,
                     .state = JOB_FAILED,
                     .outcome = OUTCOME_NOT_STARTED,
                     .stuck = true,
                     .reason = bytes_of("failed 28")};
}

Test(job_runs, a_stuck_job_that_is_deleted_has_failed)
{
    publish_job_list(JOB_LIST({.key = KEY, .state = JOB_HELD, .stuck = true}));
    publish_details(JOB_LIST({.key = KEY, .reason = bytes_of("can't chdir to /x")}));
    publish_job_list(JOB_LIST(job_in(KEY, JOB_ENDED)));
    publish_outcomes(JOB_LIST(error_record()));
    JobInfo job = stored_job(KEY);
    cr_expect(job.state == JOB_FAILED && job.outcome == OUTCOME_NOT_STARTED && !job.stuck);
    expect_bytes(job.reason, "can't chdir to /x");
    cr_expect_eq(store_count_stuck(jobs.store, jobs.update.source), 0);
}

Test(job_runs, an_error_that_was_cleared_is_not_the_last_word)
{
    publish_job_list(JOB_LIST({.key = KEY, .state = JOB_HELD, .stuck = true}));
    publish_job_list(JOB_LIST(job_in(KEY, JOB_RUNNING)));
    publish_job_list(NULL, 0);
    publish_outcomes(JOB_LIST(error_record()));
    cr_expect_eq(stored_job(KEY).state, JOB_ENDED);
    publish_outcomes(JOB_LIST(error_record(), job_that_exited(KEY, 0)));
    cr_expect_eq(stored_job(KEY).outcome, OUTCOME_SUCCESS);
}

Test(job_runs, a_waiting_job_that_leaves_no_record_was_cancelled)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_RUNNING), job_in(KEY, JOB_QUEUED)));
    publish_job_list(NULL, 0);
    publish_outcomes(NULL, 0);
    cr_expect_eq(stored_job(KEY).outcome, OUTCOME_UNKNOWN, "accounting may lag");
    pass_seconds(LAG_SECONDS);
    jobs.update.was_understood = false;
    publish_outcomes(NULL, 0);
    cr_expect_eq(stored_job(KEY).outcome, OUTCOME_UNKNOWN, "there may be no accounting");
    jobs.update.was_understood = true;
    publish_outcomes(NULL, 0);
    cr_expect_eq(stored_job(KEY).outcome, OUTCOME_CANCELLED);
    cr_expect_eq(stored_job(job_plain(1)).outcome, OUTCOME_UNKNOWN);
}

Test(job_runs, a_failure_without_an_outcome_is_asked_about_once)
{
    JobInfo killed = job_that_exited(KEY, 140);
    publish_job_list(&killed, 1);
    cr_expect(store_progress(jobs.store, jobs.update.source, ALL_KEYS).seeking);
    JobInfo record = killed;
    record.outcome = OUTCOME_TIMEOUT;
    publish_outcomes(&record, 1);
    killed.queue = bytes_of("other");
    publish_job_list(&killed, 1);
    cr_expect(stored_job(KEY).outcome == OUTCOME_TIMEOUT && !sought_count());
}

TestSuite(job_history, .init = jobs_set_up, .fini = jobs_tear_down);

Test(job_history, a_long_silence_is_a_gap_until_it_is_filled)
{
    publish_job_list(NULL, 0);
    History history = store_history(jobs.store, jobs.update.source);
    cr_expect(history.gap_from == 0 && history.gap_until == jobs.update.time);
    store_note_history(jobs.store, &jobs.update, history.gap_until);
    pass_seconds(60);
    publish_job_list(NULL, 0);
    cr_expect_eq(store_history(jobs.store, jobs.update.source).gap_until, 0);
    int64_t last_look = jobs.update.time;
    pass_seconds(3600);
    publish_job_list(NULL, 0);
    store_note_history(jobs.store, &jobs.update, 0);
    history = store_history(jobs.store, jobs.update.source);
    cr_expect(history.gap_from == last_look && history.gap_until == jobs.update.time);
}

Test(job_history, only_unknown_records_are_asked_for_and_only_once)
{
    JobInfo record = run_to_success();
    store_note_record(jobs.store, &jobs.update, KEY, record.end_time);
    cr_expect_eq(sought_count(), 0);
    store_note_record(jobs.store, &jobs.update, KEY, record.end_time + 1);
    store_note_record(jobs.store, &jobs.update, job_plain(3), record.end_time);
    cr_expect_eq(sought_count(), 2);
    publish_outcomes(NULL, 0);
    cr_expect_eq(sought_count(), 0);
}
