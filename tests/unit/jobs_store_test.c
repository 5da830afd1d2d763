#include "common/memory.h"
#include "store/events.h"
#include "tests/support/random.h"
#include "tests/unit/jobs_fixture.h"

enum { DAY_SECONDS = 24 * 60 * 60 };

static Buffer text;
static int64_t last_event;

static void tear_down(void)
{
    buffer_release(&text);
    jobs_tear_down();
}

TestSuite(jobs_store, .init = jobs_set_up, .fini = tear_down);

static bool describe_job(void *context, const JobInfo *job)
{
    (void)context;
    buffer_printf(&text, "%s%.*s:%s", text.size ? " " : "", BYTES_ARG(job->id), job_state_name(job->state));
    if (job->has_exit_status)
        buffer_printf(&text, ":%d", job->exit_status);
    return true;
}

static const char *shown(void)
{
    buffer_resize(&text, 0);
    store_each_job(jobs.store, jobs.update.source, &(JobFilter){.keys = ALL_KEYS}, describe_job, NULL);
    return buffer_text(&text);
}

static bool describe_event(void *context, const Event *event)
{
    static const char *const KINDS[] = {"reset", "new", "state", "details", "removed"};
    (void)context;
    buffer_printf(&text, "%s%s", text.size ? ", " : "", KINDS[event->kind]);
    last_event = event->number;
    return event->kind == EVENT_RESET || describe_job(NULL, &event->job);
}

static const char *new_events(void)
{
    buffer_resize(&text, 0);
    store_each_event(jobs.store, last_event, describe_event, NULL);
    return buffer_text(&text);
}

Test(jobs_store, a_job_is_followed_to_its_outcome)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_QUEUED)));
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_RUNNING)));
    publish_job_list(NULL, 0);
    cr_expect_str_eq(shown(), "1:ended");
    cr_expect_eq(sought_count(), 1);
    publish_outcomes(JOB_LIST(job_that_exited(job_plain(1), 3)));
    publish_job_list(NULL, 0);
    cr_expect_str_eq(shown(), "1:failed:3");
    cr_expect_eq(sought_count(), 0);
    cr_expect_str_eq(new_events(), "reset, new 1:queued, state 1:running, state 1:ended, state 1:failed:3");
    cr_expect_eq(store_job_list_stamp(jobs.store, jobs.update.source), jobs.update.began);
}

Test(jobs_store, only_news_is_written)
{
    JobInfo list[] = {job_in(job_plain(2), JOB_QUEUED), job_in(job_plain(1), JOB_QUEUED)};
    cr_expect_eq(publish_job_list(list, 2), 2);
    new_events();
    cr_expect_eq(publish_job_list(list, 2), 0);
    cr_expect_str_eq(new_events(), "");
    list[0].queue = bytes_of("long");
    cr_expect_eq(publish_job_list(list, 2), 1);
    cr_expect_str_eq(new_events(), "details 2:queued");
}

Test(jobs_store, a_later_report_wins)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_QUEUED)));
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_RUNNING), job_in(job_plain(1), JOB_QUEUED)));
    cr_expect_str_eq(shown(), "1:queued");
}

/* Grid Engine shows a submit time or a start time, and lists ended jobs without their outcome. */
Test(jobs_store, what_each_command_showed_adds_up)
{
    JobKey key = job_plain(1);
    Bytes id = bytes_of("1");
    publish_job_list(JOB_LIST({.key = key, .id = id, .name = bytes_of("align"), .submit_time = 100}));
    publish_job_list(JOB_LIST({.key = key,
                               .id = id,
                               .name = bytes_of("align"),
                               .state = JOB_RUNNING,
                               .hosts = bytes_of("node1"),
                               .start_time = 200}));
    publish_job_list(JOB_LIST(job_in(key, JOB_ENDED)));
    JobInfo outcome = job_that_exited(key, 0);
    outcome.end_time = jobs.update.time + 1;
    publish_outcomes(&outcome, 1);
    publish_job_list(JOB_LIST({.key = key, .id = id, .state = JOB_ENDED, .native_state = bytes_of("z")}));
    cr_expect_str_eq(shown(), "1:done:0");
    JobInfo job = stored_job(key);
    expect_bytes(job.name, "align");
    expect_bytes(job.hosts, "node1");
    expect_bytes(job.native_state, "z");
    cr_expect(job.submit_time == 100 && job.start_time == 200 && job.end_time == jobs.update.time - 1);
}

Test(jobs_store, records_of_earlier_runs_are_ignored)
{
    JobInfo rerun = job_in(job_plain(1), JOB_RUNNING);
    rerun.start_time = jobs.update.time;
    publish_job_list(&rerun, 1);
    publish_outcomes(JOB_LIST(job_that_exited(job_plain(1), 3)));
    cr_expect_str_eq(shown(), "1:running");
    publish_job_list(NULL, 0);
    JobInfo older = job_that_exited(job_plain(1), 3);
    older.end_time = rerun.start_time - 3600;
    publish_outcomes(&older, 1);
    cr_expect_str_eq(shown(), "1:ended");
    cr_expect_eq(sought_count(), 1);
}

Test(jobs_store, a_requeued_job_loses_its_outcome)
{
    publish_job_list(JOB_LIST(job_that_exited(job_plain(1), 3)));
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_QUEUED)));
    pass_seconds(2 * DAY_SECONDS);
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_QUEUED)));
    cr_expect_str_eq(shown(), "1:queued");
}

Test(jobs_store, an_outcome_is_not_sought_for_ever)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_ENDED)));
    publish_outcomes(NULL, 0);
    Progress progress = store_progress(jobs.store, jobs.update.source, keys_meant_by(job_plain(1)));
    cr_expect(progress.seeking && progress.asked - progress.sought_since == SECOND);
    pass_seconds(OUTCOME_PATIENCE / SECOND);
    publish_outcomes(NULL, 0);
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_ENDED)));
    cr_expect_eq(sought_count(), 0);
    cr_expect_str_eq(shown(), "1:ended");
}

Test(jobs_store, an_array_that_no_roster_showed)
{
    store_seek_outcome(jobs.store, jobs.update.source, job_plain(5), jobs.update.began);
    publish_outcomes(JOB_LIST(job_that_exited(job_task(5, 1), 0), job_that_exited(job_task(5, 2), 1)));
    cr_expect_str_eq(shown(), "5.1:done:0 5.2:failed:1");
    Progress progress = store_progress(jobs.store, jobs.update.source, keys_meant_by(job_array(5)));
    cr_expect(progress.counts[JOB_DONE] == 1 && progress.counts[JOB_FAILED] == 1 && !progress.seeking);
}

Test(jobs_store, ended_jobs_stay_for_keep_ended_listed_or_not)
{
    JobInfo list[] = {job_in(job_plain(1), JOB_ENDED), job_in(job_plain(2), JOB_RUNNING)};
    publish_job_list(list, 2);
    publish_job_list(list, 1);
    new_events();
    pass_seconds(DAY_SECONDS - 10);
    publish_job_list(list, 1);
    cr_expect_str_eq(shown(), "1:ended 2:ended");
    pass_seconds(20);
    publish_job_list(list, 1);
    publish_job_list(list, 1);
    cr_expect_str_eq(shown(), "");
    cr_expect_str_eq(new_events(), "removed 1:ended, removed 2:ended");
    publish_job_list(NULL, 0);
    cr_expect_eq(store_progress(jobs.store, jobs.update.source, ALL_KEYS).counts[JOB_ENDED], 0);
    cr_expect_eq(sought_count(), 0);
}

Test(jobs_store, old_history_is_not_shown_but_can_be_waited_for)
{
    JobInfo old = job_that_exited(job_plain(1), 0);
    old.end_time = jobs.update.time - 7 * DAY_SECONDS;
    publish_job_list(&old, 1);
    cr_expect_str_eq(shown(), "");
    cr_expect_eq(store_progress(jobs.store, jobs.update.source, ALL_KEYS).counts[JOB_DONE], 1);
}

Test(jobs_store, sources_are_apart)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_RUNNING)));
    jobs.update.source++;
    publish_job_list(JOB_LIST(job_in(job_plain(2), JOB_HELD)));
    cr_expect_str_eq(shown(), "2:held");
    jobs.update.source--;
    cr_expect_str_eq(shown(), "1:running");
}

Test(jobs_store, a_refresh_that_cannot_be_spooled_changes_nothing)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_RUNNING)));
    JobDiff *diff = job_diff_open("/nonexistent");
    job_diff_recall(diff, jobs.store, jobs.update.source);
    job_diff_add(diff, &(JobInfo){.key = job_plain(2)});
    store_begin_writing(jobs.store);
    store_publish_job_list(jobs.store, &jobs.update, diff);
    cr_expect_eq(store_end(jobs.store), STORE_FAILED);
    job_diff_close(diff);
    store_begin_reading(jobs.store);
    cr_expect_str_eq(shown(), "1:running");
    store_end(jobs.store);
}

Test(jobs_store, a_reader_that_missed_events_gets_a_reset)
{
    publish_job_list(JOB_LIST(job_in(job_plain(1), JOB_RUNNING)));
    for (const int64_t *foreign = (const int64_t[]){12, INT64_MAX, 0}; *foreign; foreign++) {
        last_event = *foreign;
        cr_expect_str_eq(new_events(), "reset");
        cr_expect_eq(last_event, store_latest_event(jobs.store));
    }
    JobInfo *many = allocate((EVENTS_KEPT + 1) * sizeof *many);
    for (size_t i = 0; i <= EVENTS_KEPT; i++)
        many[i].key = job_plain(i + 2);
    publish_job_list(many, EVENTS_KEPT + 1);
    free(many);
    cr_expect_str_eq(new_events(), "reset");
    cr_expect_str_eq(new_events(), "");
}

enum { MODEL_JOBS = 12 };

/* Each job's state plus one, or 0 if it is not shown. */
static bool replay_event(void *states, const Event *event)
{
    last_event = event->number;
    if (event->kind != EVENT_RESET)
        ((int *)states)[job_number(event->job.key)] =
            event->kind == EVENT_REMOVED ? 0 : 1 + (int)event->job.state;
    return true;
}

static bool note_state(void *states, const JobInfo *job)
{
    ((int *)states)[job_number(job->key)] = 1 + (int)job->state;
    return true;
}

static void note_count(void *counts, Bytes queue, JobState state, size_t count)
{
    (void)queue;
    ((size_t *)counts)[1 + state] += count;
}

static void publish_at_random(Random *random)
{
    JobInfo list[MODEL_JOBS];
    size_t count = 0;
    for (uint64_t number = 0; number < MODEL_JOBS; number++)
        if (random_one_in(random, 2))
            list[count++] = (JobInfo){.key = job_plain(number),
                                      .state = (JobState)random_below(random, JOB_STATE_COUNT),
                                      .queue = bytes_of(random_one_in(random, 2) ? "a" : ""),
                                      .end_time = random_one_in(random, 4) ? jobs.update.time - 9 : 0};
    if (random_one_in(random, 3))
        publish_outcomes(list, count);
    else
        publish_job_list(list, count);
}

Test(jobs_store, events_and_counts_always_match_the_jobs)
{
    Random random = {1};
    int replayed[MODEL_JOBS] = {0};
    jobs.update.keep_ended = 2 * SECOND;
    for (int step = 0; step < 300; step++) {
        publish_at_random(&random);
        int stored[MODEL_JOBS] = {0};
        size_t counts[1 + JOB_STATE_COUNT] = {0};
        store_each_event(jobs.store, last_event, replay_event, replayed);
        store_each_job(jobs.store, jobs.update.source, &(JobFilter){.keys = ALL_KEYS}, note_state, stored);
        store_each_count(jobs.store, jobs.update.source, note_count, counts);
        cr_assert_arr_eq(replayed, stored, sizeof stored, "step %d", step);
        for (size_t i = 0; i < MODEL_JOBS; i++)
            counts[stored[i]]--;
        for (size_t state = 1; state <= JOB_STATE_COUNT; state++)
            cr_assert_eq(counts[state], 0, "step %d", step);
    }
}
