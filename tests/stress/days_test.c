/* The store keeps some things for an hour or a day, so only an injected clock can show that it stays flat. */
#include "common/memory.h"
#include "common/runtime.h"
#include "tests/model/world.h"
#include "tests/support/process.h"

#include <criterion/criterion.h>
#include <malloc.h>
#include <sqlite3.h>
#include <stdio.h>
#include <time.h>

#if __GLIBC_PREREQ(2, 33)
#define HEAP_FIGURES mallinfo2
#else
#define HEAP_FIGURES mallinfo
#endif

enum { LIVE_JOBS = 20, HOURS = 60, JOBS_AN_HOUR = 6, EVENTS_PER_KIB = 8 };

/* The linker sends calls of time() here, so that the wall clock follows the injected one. */
extern __typeof__(time) __wrap_time;

time_t __wrap_time(time_t *unused)
{
    (void)unused;
    return 1700000000 + clock_now() / SECOND;
}

typedef struct {
    int64_t rows;   /* but for events */
    int64_t events; /* these fill a ring, which takes longer */
    int64_t store_kib;
    int64_t heap_kib;
} Holdings;

static int64_t number_from(sqlite3 *store, const char *query)
{
    sqlite3_stmt *row = NULL;
    cr_assert(sqlite3_prepare_v2(store, query, -1, &row, NULL) == SQLITE_OK &&
                  sqlite3_step(row) == SQLITE_ROW,
              "%s: %s", query, sqlite3_errmsg(store));
    int64_t number = sqlite3_column_int64(row, 0);
    sqlite3_finalize(row);
    return number;
}

static int64_t count_rows(sqlite3 *store)
{
    sqlite3_stmt *table = NULL;
    sqlite3_prepare_v2(store,
                       "SELECT 'SELECT count(*) FROM ' || name FROM sqlite_master WHERE type = 'table'", -1,
                       &table, NULL);
    int64_t rows = 0;
    while (sqlite3_step(table) == SQLITE_ROW)
        rows += number_from(store, (const char *)sqlite3_column_text(table, 0));
    sqlite3_finalize(table);
    return rows;
}

static Holdings holdings(int hour)
{
    sqlite3 *store = NULL;
    cr_assert_eq(sqlite3_open_v2(RUNTIME_STORE, &store, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    Holdings now = {.events = number_from(store, "SELECT count(*) FROM event")};
    now.rows = count_rows(store) - now.events;
    now.store_kib = number_from(store, "PRAGMA page_count") * number_from(store, "PRAGMA page_size") / 1024;
    sqlite3_close(store);
    now.heap_kib = (int64_t)(HEAP_FIGURES().uordblks / 1024);
    fprintf(stderr, "hour %d on %s: %d rows, %d KiB of store, %d KiB of heap\n", hour,
            world.scheduler.is_slurm ? "Slurm" : "Grid Engine", (int)now.rows, (int)now.store_kib,
            (int)now.heap_kib);
    return now;
}

static void expect_answer(const Poll *poll)
{
    cr_assert_eq(poll->action, ACTION_PRINT);
}

/* The job that ended last is asked about too. */
static void poll_round(void)
{
    for (Format format = 0; format < FORMATS; format++) {
        for (uint64_t age = 0; age <= LIVE_JOBS; age += LIVE_JOBS / 2) {
            world_poll(format, (const uint64_t[MODEL_IDS]){world.scheduler.latest - age});
            world_settle();
        }
    }
    buffer_release(&world.story);
    buffer_release(&world.commands);
}

static void pass_hours(int hours)
{
    Duration pause = later_of(HOUR / (Duration)number_from_environment("STRESS_ROUNDS", 120), MODEL_INTERVAL);
    for (int job = 0; job < hours * JOBS_AN_HOUR; job++) {
        world_change(world_submit(true, 0) - LIVE_JOBS, job % 2, true);
        for (Moment until = clock_now() + HOUR / JOBS_AN_HOUR; clock_now() < until; world_pass_time(pause))
            poll_round();
    }
}

static void check_days(bool is_slurm)
{
    world_begin(1, is_slurm);
    world.answered = expect_answer;
    for (int i = 0; i < LIVE_JOBS; i++)
        world_submit(true, 0);
    pass_hours(HOURS / 2);
    Holdings halfway = holdings(HOURS / 2);
    pass_hours(HOURS / 2);
    Holdings last = holdings(HOURS);
    /* Jobs are forgotten once an hour. */
    cr_expect_leq(last.rows, halfway.rows + 2 * JOBS_AN_HOUR);
    cr_expect_leq(last.store_kib, halfway.store_kib + 16 + (last.events - halfway.events) / EVENTS_PER_KIB);
    cr_expect_leq(last.heap_kib, halfway.heap_kib + 32);
    world_end();
}

Test(days, on_grid_engine)
{
    check_days(false);
}

Test(days, on_slurm)
{
    check_days(true);
}
