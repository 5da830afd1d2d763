/* Calls that no cache can save: they must take no longer than the real commands, and fail no later. */
#include "common/memory.h"
#include "tests/bench/jobs.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/workers.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>

typedef struct {
    const Scheduler *scheduler;
    Words old_jobs;
    size_t turns;
} Loops;

typedef void Loop(const Loops *loops, Route route);

static void ask_about_old_jobs(const Loops *loops, Route route)
{
    for (size_t i = 0; i < loops->old_jobs.count; i++)
        ask_and_discard(route, loops->scheduler->history, loops->old_jobs.items[i]);
}

static void submit_list_and_poll(const Loops *loops, Route route)
{
    const Scheduler *scheduler = loops->scheduler;
    for (size_t turn = 0; turn < loops->turns; turn++) {
        Job job = submit_job(scheduler, route, (Plan){.deferred = true});
        require(shows_live(route, scheduler->listing, &job) && shows_live(route, scheduler->poll, &job),
                "job %" PRIu64 " was not shown", job.number);
        clock_sleep(500 * MILLISECOND);
    }
}

static void ask_anew(const Loops *loops, Route route)
{
    for (size_t turn = 0; turn < 2 * loops->turns; turn++)
        ask_and_discard(route, loops->scheduler->one_off, formatted("%zu", turn + 1));
}

static void compare_loop(const Loops *loops, const char *label, Loop *loop)
{
    bench_begin(loops->scheduler, COUNTED);
    Duration took[2];
    for (int route = AROUND_SHIMS; route >= THROUGH_SHIMS; route--) {
        Moment began = clock_now();
        loop(loops, (Route)route);
        took[route] = clock_now() - began;
    }
    report(label, "%.2f s directly; through the shims, %zu real commands", in_seconds(took[AROUND_SHIMS]),
           real_status_commands());
    report_target("  seconds through the shims", in_seconds(took[THROUGH_SHIMS]), AT_MOST,
                  1.1 * in_seconds(took[AROUND_SHIMS]) + 1);
}

void measure_loops(const Scheduler *scheduler)
{
    Loops loops = {scheduler, .turns = is_short() ? 10 : 60};
    bench_begin(scheduler, UNCOUNTED);
    submit_many(scheduler, (Plan){0}, loops.turns, &loops.old_jobs);
    Job last = submit_job(scheduler, AROUND_SHIMS, (Plan){.seconds = 3});
    while (shows_live(AROUND_SHIMS, scheduler->poll, &last))
        clock_sleep(SECOND);
    clock_sleep(2 * SECOND);
    compare_loop(&loops, formatted("%zu old jobs in turn", loops.turns), ask_about_old_jobs);
    compare_loop(&loops, formatted("%zu questions, each a new one", 2 * loops.turns), ask_anew);
    compare_loop(&loops, formatted("submit, list and poll, %zu times", loops.turns), submit_list_and_poll);
}

enum { RUNAWAYS = 40, PASS_BURST = 600, PASS_RATE = 300 };

typedef struct {
    const Scheduler *scheduler;
    atomic_size_t calls;
    atomic_bool done;
} Runaway;

static void ask_next(Runaway *runaway, Route route, Pattern pattern, Duration *took)
{
    char *id = formatted("%zu", ++runaway->calls);
    *took = ask_and_discard(route, pattern, id);
    free(id);
}

static void report_wait(Runaway *runaway, const char *label, Pattern pattern)
{
    Duration worst = 0;
    for (int turn = 0; turn < (is_short() ? 3 : 8); turn++) {
        Duration direct = 0;
        Duration shimmed = 0;
        ask_next(runaway, AROUND_SHIMS, pattern, &direct);
        ask_next(runaway, THROUGH_SHIMS, pattern, &shimmed);
        worst = later_of(worst, shimmed - direct);
        clock_sleep(500 * MILLISECOND);
    }
    report_target(formatted("another program's %s waits, seconds at worst", label), in_seconds(worst),
                  AT_MOST, 1);
}

/* Only the rate after the burst counts, so it waits for the runaway to have spent that. */
static void work_beside(Runaway *runaway)
{
    const Scheduler *scheduler = runaway->scheduler;
    WAIT_UNTIL(runaway->calls >= PASS_BURST + RUNAWAYS);
    for (size_t before = 0;
         runaway->calls - before > PASS_RATE / 10 && runaway->calls < 5 * (size_t)PASS_BURST;) {
        before = runaway->calls;
        clock_sleep(2 * SECOND);
    }
    Moment began = clock_now();
    size_t commands = real_status_commands();
    report_wait(runaway, "listing", scheduler->listing);
    report_wait(runaway, "new question", scheduler->one_off);
    report_wait(runaway, "help", scheduler->help);
    session_set("QSHIELD_BYPASS=1");
    report_wait(runaway, "bypass", scheduler->listing);
    commands = real_status_commands() - commands;
    report("real commands", "%zu before the limit bound, then %zu in %.0f s",
           real_status_commands() - commands, commands, in_seconds(clock_now() - began));
    commands = real_status_commands();
    const Duration watched = 12 * SECOND;
    clock_sleep(watched);
    /* One more may fit, as the span need not begin with a token. */
    report_target("the runaway alone, real commands a minute",
                  (double)(real_status_commands() - commands) * MINUTE / (double)watched, AT_MOST,
                  PASS_RATE + (double)MINUTE / (double)watched);
}

/* The proxy tells programs apart by their names. */
static void run_away_or_work(size_t index, void *context)
{
    Runaway *runaway = context;
    prctl(PR_SET_NAME, index ? "runaway" : "bystander");
    if (index == 0) {
        work_beside(runaway);
        runaway->done = true;
    }
    Moment give_up = clock_now() + 4 * PATIENCE;
    for (Duration took; !runaway->done && clock_now() < give_up;)
        ask_next(runaway, THROUGH_SHIMS, runaway->scheduler->one_off, &took);
}

void measure_runaway(const Scheduler *scheduler)
{
    Runaway *runaway = allocate_shared(sizeof *runaway);
    runaway->scheduler = scheduler;
    bench_begin(scheduler, COUNTED);
    side_by_side(1 + RUNAWAYS, run_away_or_work, runaway);
}

enum { FAILING_CALLS = 3 };

typedef struct {
    Pattern calls[FAILING_CALLS];
    const char *id;
    Duration took[FAILING_CALLS][2];
    int status[FAILING_CALLS][2];
} Failures;

static void fail_once(size_t index, void *context)
{
    Failures *failures = context;
    Ran ran = ask((Route)(index % 2), failures->calls[index / 2], failures->id);
    failures->took[index / 2][index % 2] = ran.ended - ran.began;
    failures->status[index / 2][index % 2] = ran.status;
}

static void control_server(const Scheduler *scheduler, const char *verb)
{
    act_as("root");
    must_run(ARGV(getenv(LAB_SCRIPT_VARIABLE), verb, scheduler->daemon));
    act_as("user1");
}

/* The proxy is warm, but has no answer about the job that is asked for. */
static void compare_failures(const Scheduler *scheduler, const char *state, const char *begin,
                             const char *end)
{
    static const char *const LABELS[FAILING_CALLS] = {"a poll", "a listing", "a poll of an unknown id"};
    bench_begin(scheduler, UNCOUNTED);
    for (int i = 0; i < 8; i++) {
        Job job = submit_job(scheduler, THROUGH_SHIMS, (Plan){.held = true});
        require(shows_live(THROUGH_SHIMS, scheduler->poll, &job), "job %" PRIu64 " was not shown",
                job.number);
    }
    Job unseen = submit_job(scheduler, THROUGH_SHIMS, (Plan){.held = true});
    Words unknown = pattern_with_numbers(scheduler->poll, &(uint64_t){900000}, 1);
    Failures *failures = allocate_shared(sizeof *failures);
    *failures = (Failures){{scheduler->poll, scheduler->listing, words_list(&unknown)},
                           .id = formatted("%" PRIu64, unseen.number)};
    control_server(scheduler, begin);
    side_by_side(2 * (size_t)FAILING_CALLS, fail_once, failures);
    control_server(scheduler, end);
    for (size_t i = 0; i < FAILING_CALLS; i++) {
        const int *status = failures->status[i];
        report(formatted("the server is %s: %s", state, LABELS[i]),
               "%.2f s directly; exit status %d, and %d through the shims",
               in_seconds(failures->took[i][AROUND_SHIMS]), status[AROUND_SHIMS], status[THROUGH_SHIMS]);
        report_target("  seconds through the shims", in_seconds(failures->took[i][THROUGH_SHIMS]), AT_MOST,
                      in_seconds(failures->took[i][AROUND_SHIMS]) + 1);
    }
}

void measure_failure(const Scheduler *scheduler)
{
    if (scheduler->blocks_in_outage) {
        report("not run", "its commands do not fail, but wait for the server");
        return;
    }
    compare_failures(scheduler, "stopped", "stop", "start");
    if (!is_short())
        compare_failures(scheduler, "hung", "freeze", "thaw");
}
