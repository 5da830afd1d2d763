#include "tests/bench/sessions.h"

#include "common/commands.h"
#include "common/memory.h"
#include "tests/bench/gauges.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/support/logged.h"

#include <stdlib.h>
#include <unistd.h>

static Session sessions[8];
static size_t session_count;

static void end_sessions(void)
{
    while (session_count) {
        session = sessions[--session_count];
        session_end();
    }
}

void disown_sessions(void)
{
    session_count = 0;
}

static void wrap_status_commands(const char *dialect)
{
    Words argv = words_from(ARGV(formatted("%s/counter", own_folder()), session_path("counted")));
    for (const ShimmedCommand *command = SHIMMED_COMMANDS; command->name; command++)
        if (strcmp(command->dialect, dialect) == 0 &&
            (command->role == ROLE_STATUS || command->role == ROLE_MIXED))
            words_add(&argv, command->name);
    words_add(&argv, "sdiag"); /* It has no shim, but the proxy counts jobs with it. */
    must_run(words_list(&argv));
    words_release(&argv);
}

/* With a home of its own, so that the sessions of one user do not hear of each other's submits. */
static void begin_in_lab(const Scheduler *scheduler, Counting counting)
{
    session = (Session){.dialect = scheduler->dialect,
                        .run = process_run,
                        .directory = duplicate("/tmp/qshield-test.XXXXXX")};
    require(mkdtemp(session.directory), "cannot make %s: %m", session.directory);
    session.log = formatted("%s/counted/log", session.directory);
    const char *path = getenv("PATH");
    if (counting == COUNTED) {
        wrap_status_commands(scheduler->dialect);
        path = formatted("%s:%s", session_path("counted"), path);
    }
    session_begin(product_tree(), path, (const char *const *)environ);
    session_set(formatted("HOME=%s", session.directory));
}

/* The shim sends all of it to the proxy, so an empty one would flatter it. */
static void fill_environment(void)
{
    enum { VARIABLES = 50 };
    for (int i = 0; i < VARIABLES; i++)
        session_set(formatted("MODULE_%02d_ROOT=/opt/apps/software/module-%02d/1.2.3-foss-2023a", i, i));
}

static void begin(const Scheduler *scheduler, Counting counting, const char *const *settings)
{
    if (scheduler->lab_variable)
        begin_in_lab(scheduler, counting);
    else
        standin_session_begin("sge", "sge");
    fill_environment();
    session_set("QSHIELD_IDLE_EXIT=30m");
    for (; *settings; settings++)
        session_set(*settings);
    if (!session_count)
        atexit(end_sessions);
    sessions[session_count++] = session;
}

void bench_begin(const Scheduler *scheduler, Counting counting)
{
    begin(scheduler, counting, ARGV("QSHIELD_INTERVAL="));
}

void bench_begin_static(const Scheduler *scheduler)
{
    begin(scheduler, UNCOUNTED,
          ARGV("QSHIELD_INTERVAL=1d", "QSHIELD_WATCH=none", "QSHIELD_RATE=60000", "QSHIELD_BURST=1000"));
}

void add_held_jobs(const Scheduler *scheduler, size_t count)
{
    if (!scheduler->lab_variable) {
        standin(ARGV("generate", formatted("%zu", count), "held"));
        return;
    }
    Contender submit = contender_submitting(scheduler, AROUND_SHIMS);
    for (size_t job = 1; job <= count; job++)
        run_once(&submit, job);
    contender_release(&submit);
}

void await_rest(void)
{
    pid_t proxy = proxy_pid();
    require(proxy, "no proxy runs in %s", session.runtime);
    for (int calm = 0; calm < 3; calm = has_busy_worker(proxy) ? 0 : calm + 1) {
        leave_if_interrupted();
        clock_sleep(10 * MILLISECOND);
    }
}

static size_t largest_view(void)
{
    const json_t *views = json_object_get(proxy_status(), "views");
    json_int_t largest = 0;
    for (size_t i = 0; i < json_array_size(views); i++)
        largest = later_of(largest, json_integer_value(json_object_get(json_array_get(views, i), "jobs")));
    return (size_t)largest;
}

/* The proxy stores only the jobs that are asked about, and a few more. */
void ask_about_all(size_t jobs)
{
    static size_t turn;
    size_t length = (jobs < 10000 ? jobs / 2 : 5000) - turn++ % 100;
    for (size_t first = 1; first <= jobs; first += length) {
        Buffer ids = {0};
        for (size_t job = first; job < first + length && job <= jobs; job++)
            buffer_printf(&ids, job > first ? ",%zu" : "%zu", job);
        Contender list = contender_running(THROUGH_SHIMS, ARGV("qstat", "-j", buffer_text(&ids)));
        run_once(&list, 1);
        contender_release(&list);
        buffer_release(&ids);
    }
}

void warm_cache(const Scheduler *scheduler, size_t jobs)
{
    enum { MOST_SINGLE_POLLS = 1000, MOST_ROUNDS = 3 };
    Contender poll = contender_polling(scheduler, THROUGH_SHIMS, jobs);
    for (int round = 0; round < MOST_ROUNDS && largest_view() < jobs; round++) {
        for (size_t job = 1; job <= jobs && job <= MOST_SINGLE_POLLS; job++)
            run_once(&poll, job);
        if (jobs > MOST_SINGLE_POLLS)
            ask_about_all(jobs);
        await_rest();
    }
    require(largest_view() >= jobs, "the proxy stored %zu of %zu jobs", largest_view(), jobs);
    contender_release(&poll);
}
