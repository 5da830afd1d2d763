/* A thousand jobs, each polled every five seconds. */
#include "common/memory.h"
#include "tests/bench/jobs.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/server.h"
#include "tests/bench/workers.h"

enum { JOBS = 1000, SWEEP_SECONDS = 5 };

typedef struct {
    const Scheduler *scheduler;
    Server server;
    Words ids;
    size_t ended; /* the first so many */
} Poller;

static void end_a_job(Poller *poller)
{
    Words id = words_from(ARGV(poller->ids.items[poller->ended++]));
    change_jobs(AROUND_SHIMS, poller->scheduler->cancel, &id);
    words_release(&id);
}

static void poll_job(const Poller *poller, Route route, size_t job)
{
    Ran ran = ask(route, poller->scheduler->poll, poller->ids.items[job]);
    require(job < poller->ended || (ran.status == 0 && ran_printed(&ran, poller->ids.items[job])),
            "job %s was not shown: %s", poller->ids.items[job], buffer_text(&ran.err));
    ran_release(&ran);
}

typedef enum { LEFT_ALONE, POLLED_DIRECTLY, POLLED, POLLED_WHILE_JOBS_END } Activity;

/* Returns the calls for each real command. */
static double run_sweeps(Poller *poller, const char *label, Activity activity, size_t sweeps)
{
    size_t calls = sweeps * JOBS;
    size_t commands = real_status_commands();
    Work before = server_work(&poller->server);
    Moment began = clock_now();
    for (size_t call = 0; call < calls; call++) {
        if (activity == POLLED_WHILE_JOBS_END && call % (JOBS / SWEEP_SECONDS) == 0)
            end_a_job(poller);
        if (activity != LEFT_ALONE)
            poll_job(poller, activity == POLLED_DIRECTLY ? AROUND_SHIMS : THROUGH_SHIMS, call % JOBS);
        sleep_until(began + (Duration)(call + 1) * SWEEP_SECONDS * SECOND / JOBS);
    }
    Work work = work_since(&poller->server, before);
    commands = activity == POLLED_DIRECTLY ? calls : real_status_commands() - commands;
    report(label, "%zu real commands in %.0f s; for each sweep, the server's %.0f kB and %.0f ms of CPU",
           commands, in_seconds(clock_now() - began), work.bytes / 1e3 / (double)sweeps,
           work.cpu_seconds * 1e3 / (double)sweeps);
    return (double)calls / (double)(commands ? commands : 1);
}

static void expect_saving(const char *label, double saving, double target)
{
    if (!report_target(formatted("%s, calls for each real command", label), saving, AT_LEAST, target))
        report_real_commands();
}

void measure_polling(const Scheduler *scheduler)
{
    size_t sweeps = is_short() ? 3 : 12;
    act_as("root");
    Poller poller = {scheduler, .server = server_find(NULL)};
    act_as("user1");
    bench_begin(scheduler, COUNTED);
    submit_many(scheduler, (Plan){.held = true, .deferred = true}, JOBS, &poller.ids);
    if (!is_short()) {
        run_sweeps(&poller, "one sweep, directly", POLLED_DIRECTLY, 1);
        run_sweeps(&poller, "no calls", LEFT_ALONE, 1);
    }
    run_sweeps(&poller, "the first sweep through the shims", POLLED, 1);
    if (!report_target("a cold start, real commands", (double)real_status_commands(), AT_MOST, 30))
        report_real_commands();
    expect_saving("held", run_sweeps(&poller, formatted("%zu sweeps of held jobs", sweeps), POLLED, sweeps),
                  1000);
    change_jobs(THROUGH_SHIMS, scheduler->release, &poller.ids);
    expect_saving("ending",
                  run_sweeps(&poller, formatted("%zu sweeps of queued jobs, one ending each second", sweeps),
                             POLLED_WHILE_JOBS_END, sweeps),
                  150);
}
