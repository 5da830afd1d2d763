/*
 * tests/unit/released holds files of the release with store format 1; never edit them. cache.db is its store
 * after a session on Grid Engine, and jobs.json what its `qshield jobs --json` then printed. config is what
 * its `qshield config` printed, and site.conf is its example with every line switched on.
 */
#include "common/memory.h"
#include "proxy/http/routes/listing.h"
#include "proxy/settings/settings.h"
#include "store/events.h"
#include "store/sql.h"
#include "tests/support/process.h"
#include "tests/unit/jobs_fixture.h"

#include <jansson.h>
#include <unistd.h>

#define RELEASED "tests/unit/released/"

static Words paths;

static const char *copy_of(const char *name, const char *copy)
{
    words_adopt(&paths, formatted(RELEASED "%s", name));
    words_adopt(&paths, formatted("%s/%s", jobs.directory, copy));
    must_run(ARGV("install", "-D", "-m", "644", paths.items[paths.count - 2], paths.items[paths.count - 1]));
    return paths.items[paths.count - 1];
}

static void tear_down(void)
{
    words_release(&paths);
    jobs_tear_down();
}

TestSuite(released, .init = jobs_set_up, .fini = tear_down);

static int64_t number_in(sqlite3 *database, const char *query)
{
    sqlite3_stmt *row = NULL;
    cr_assert_eq(sqlite3_prepare_v2(database, query, -1, &row, NULL), SQLITE_OK, "%s", query);
    int64_t number = sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : -1;
    sqlite3_finalize(row);
    return number;
}

/* As in the same boot, so that nothing may be forgotten. */
static void open_released_store(void)
{
    static const char *const COUNTS[] = {"SELECT count(*) FROM fact",  "SELECT count(*) FROM piece",
                                         "SELECT count(*) FROM whole", "SELECT count(*) FROM view",
                                         "SELECT count(*) FROM memo",  "SELECT count(*) FROM job",
                                         "SELECT count(*) FROM event"};
    const char *path = copy_of("cache.db", "released.db");
    sqlite3 *database = NULL;
    cr_assert_eq(sqlite3_open(path, &database), SQLITE_OK);
    cr_assert_eq(number_in(database, "PRAGMA user_version"), 1);
    char *same_boot = formatted("UPDATE state SET value = %lld WHERE name = 'boot'",
                                (long long)bytes_hash(bytes_of("boot"), 0));
    number_in(database, same_boot);
    free(same_boot);
    int64_t before[COUNT_OF(COUNTS)];
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        before[i] = number_in(database, COUNTS[i]);
    store_close(jobs.store);
    jobs.store = store_prepare(path, "boot");
    cr_expect_str_eq(store_problem(jobs.store), "");
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        cr_expect(before[i] > 0 && number_in(database, COUNTS[i]) == before[i], "%s", COUNTS[i]);
    cr_expect_gt(number_in(database, "PRAGMA user_version"), 1);
    jobs.update.source = (SourceId)number_in(database, "SELECT id FROM source");
    jobs.update.began = number_in(database, "SELECT stamp FROM source");
    jobs.update.time = number_in(database, "SELECT written_time FROM source");
    sqlite3_close(database);
}

static bool count_event(void *count, const Event *event)
{
    *(size_t *)count += event->job.id.size > 0;
    return true;
}

Test(released, its_store_opens_whole)
{
    open_released_store();
    Buffer text = {0};
    buffer_add_char(&text, '{');
    add_job_list(&text, jobs.store, &(Sources){{{jobs.update.source, dialect_named("sge")}}, 1},
                 &(Selector){0});
    buffer_add_char(&text, '}');
    json_t *now = json_loads(buffer_text(&text), 0, NULL);
    json_t *then = json_load_file(RELEASED "jobs.json", 0, NULL);
    cr_assert_eq(json_array_size(json_object_get(now, "jobs")), 5, "%s", text.data);
    for (size_t i = 0; i < 5; i++) {
        json_t *job = json_array_get(json_object_get(now, "jobs"), i);
        json_t *kept = json_deep_copy(job);
        cr_assert_eq(json_object_update(kept, json_array_get(json_object_get(then, "jobs"), i)), 0);
        cr_expect(json_equal(kept, job), "job %zu of %s", i, text.data);
        json_decref(kept);
    }
    size_t events = 0;
    store_each_event(jobs.store, 0, count_event, &events);
    cr_expect_eq(events, 12);
    json_decref(now);
    json_decref(then);
    buffer_release(&text);
}

Test(released, its_jobs_gain_the_new_members)
{
    open_released_store();
    cr_expect_eq(stored_job(job_plain(1)).outcome, OUTCOME_SUCCESS);
    cr_expect_eq(sought_count(), 1);
    JobInfo record = job_that_exited(job_plain(2), 3);
    record.outcome = OUTCOME_EXIT;
    publish_outcomes(&record, 1);
    cr_expect_eq(stored_job(job_plain(2)).outcome, OUTCOME_EXIT);
    expect_bytes(stored_job(job_plain(2)).name, "fails");
    cr_expect_eq(publish_details(JOB_LIST({.key = job_plain(3), .stdout_path = bytes_of("/o")})), 3);
    expect_bytes(stored_job(job_plain(3)).stdout_path, "/o");
}

static Settings settings_in(const char *site_path)
{
    copy_of("config", "qshield/config");
    words_adopt(&paths, formatted("XDG_CONFIG_HOME=%s", jobs.directory));
    const char *const *environment = ARGV(paths.items[paths.count - 1]);
    SettingsSources *sources = settings_open_at(site_path, getuid(), getuid(), environment);
    Settings settings;
    settings_resolve(sources, environment, NULL, &settings);
    Words problems = {0};
    settings_problems(sources, environment, &problems);
    /* The example's user and group are not on this machine. */
    for (size_t i = 0; i < problems.count; i++)
        expect_text(problems.items[i], "this host knows no");
    words_release(&problems);
    settings_close(sources);
    return settings;
}

Test(released, its_settings_files_open_whole)
{
    Settings own = settings_in(copy_of("site.conf", "site.conf"));
    cr_expect(own.interval == 90 * SECOND && own.rate == 12 && own.burst == 7 &&
              own.max_stale == 20 * MINUTE);
    cr_expect(own.query_timeout == 45 * SECOND && own.idle_exit == HOUR && own.keep_ended == 72 * HOUR);
    expect_text(own.listen, "9642");
    cr_expect_str_eq(own.cors_origins, "https://grafana.example.org");
    cr_expect(!own.site_file_is_broken && own.min_interval == 15 * SECOND && !own.allow_bypass);
    cr_expect(own.max_rate == 30 && own.max_burst == 20 && own.site_rate == 600);
    expect_text(own.shared_budget, "redis.example.org:6379");
}
