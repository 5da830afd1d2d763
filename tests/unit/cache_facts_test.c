/* What the store remembers of each job, when queries overlap. Moments are small numbers here. */
#include "store/facts.h"
#include "store/sql.h"
#include "tests/unit/cache_fixture.h"

enum { CLUSTER = 5, OTHER_CLUSTER = 6 };
#define JOB job_plain(12)
#define QUERY(began, finished) (&(Sighting){CLUSTER, began, finished, true, 0})

static void set_up(void)
{
    cache_set_up();
    store_begin_writing(fixture.store);
}

static void tear_down(void)
{
    cr_expect_eq(store_end(fixture.store), STORE_OK, "%s", store_problem(fixture.store));
    cache_tear_down();
}

TestSuite(facts, .init = set_up, .fini = tear_down);

static Facts facts(void)
{
    return store_facts(fixture.store, CLUSTER, JOB);
}

static void list_nothing(const Sighting *sighting, bool all_mine)
{
    store_note_listing(fixture.store, sighting, &(ListedJobs){&(JobKeys){0}, &(JobKeys){0}, all_mine, false});
}

Test(facts, only_the_first_sight_of_an_end_counts)
{
    store_note_live(fixture.store, QUERY(10, 11), JOB, true);
    store_note_gone(fixture.store, QUERY(20, 21), JOB, false);
    store_note_ended(fixture.store, QUERY(30, 31), JOB, true);
    cr_expect_eq(facts().seen, 11);
    cr_expect_eq(facts().ended, 21);
}

static int count_step(void *steps)
{
    ++*(int *)steps;
    return 0;
}

Test(facts, asking_for_news_reads_no_old_ones)
{
    enum { JOBS = 2000 };
    for (uint64_t number = 1; number <= JOBS; number++)
        (number % 2 ? store_note_live : store_note_ended)(fixture.store, QUERY(10, 11), job_plain(number),
                                                          true);
    Moment since = clock_now() + SECOND;
    JobKeys news = {0};
    int steps = 0;
    sqlite3_progress_handler(fixture.store->database, 1, count_step, &steps);
    store_ended_since(fixture.store, since, &news);
    store_found_since(fixture.store, CLUSTER, since, JOBS, &news);
    store_unseen_submits(fixture.store, CLUSTER, 1, since, &news);
    store_offered_jobs(fixture.store, CLUSTER, since, &news, &news);
    sqlite3_progress_handler(fixture.store->database, 0, NULL, NULL);
    cr_expect_eq(news.count, 0);
    cr_expect_lt(steps, JOBS / 4, "%d steps", steps);
    for (size_t i = 0; i < fixture.store->prepared_count; i++) {
        const Prepared *prepared = &fixture.store->prepared[i];
        cr_expect(!bytes_starts(bytes_of(prepared->text), "SELECT") ||
                      !sqlite3_stmt_status(prepared->statement, SQLITE_STMTSTATUS_REPREPARE, 0),
                  "compiled again: %s", prepared->text);
    }
}

Test(facts, a_job_that_came_back_can_end_again)
{
    store_note_ended(fixture.store, QUERY(10, 11), JOB, true);
    store_note_live(fixture.store, QUERY(20, 21), JOB, true);
    store_note_gone(fixture.store, QUERY(30, 31), JOB, false);
    cr_expect_eq(facts().ended, 31);
    store_note_change(fixture.store, JOB, 40);
    store_note_ended(fixture.store, QUERY(50, 51), JOB, true);
    cr_expect_eq(facts().ended, 51, "it may have been requeued in between");
}

Test(facts, an_id_asked_about_too_early_ends_under_a_slow_query)
{
    store_note_gone(fixture.store, QUERY(10, 11), JOB, true);
    store_note_gone(fixture.store, QUERY(25, 26), JOB, true);
    store_note_live(fixture.store, QUERY(20, 30), JOB, true);
    cr_expect_eq(facts().ended, 26);
}

Test(facts, a_submitted_job_that_a_slow_listing_lacks_is_gone)
{
    store_note_submit(fixture.store, CLUSTER, JOB, 10);
    store_note_live(fixture.store, QUERY(21, 22), JOB, true);
    list_nothing(QUERY(20, 30), true);
    cr_expect_eq(facts().ended, 30);
}

Test(facts, a_listing_says_nothing_of_a_job_that_may_be_younger_or_filtered_out)
{
    store_note_live(fixture.store, QUERY(21, 22), JOB, true);
    list_nothing(QUERY(20, 30), true);
    list_nothing(QUERY(40, 41), false);
    cr_expect_eq(facts().ended, 0);
}

Test(facts, a_query_from_before_the_submit_was_about_another_job)
{
    store_note_submit(fixture.store, CLUSTER, JOB, 20);
    store_note_ended(fixture.store, QUERY(10, 30), JOB, true);
    cr_expect_eq(facts().seen, 0);
    cr_expect_eq(facts().ended, 0);
}

Test(facts, another_cluster_gains_no_proof)
{
    store_note_submit(fixture.store, CLUSTER, JOB, 10);
    store_note_live(fixture.store, QUERY(20, 21), JOB, true);
    Facts elsewhere = store_facts(fixture.store, OTHER_CLUSTER, JOB);
    cr_expect(facts().mine && facts().submitted == 10);
    cr_expect(!elsewhere.mine && !elsewhere.submitted && !elsewhere.seen);
}

Test(facts, a_job_that_was_never_seen_is_forgotten_however_often_it_is_missed)
{
    store_note_submit(fixture.store, CLUSTER, JOB, 10);
    store_note_gone(fixture.store, QUERY(90, 91), JOB, false);
    store_trim_facts(fixture.store, 5, 0);
    cr_expect_eq(facts().submitted, 10);
    store_trim_facts(fixture.store, 50, 0);
    cr_expect_eq(facts().submitted, 0);
}
