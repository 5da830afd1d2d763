/* The time of one call, as its caller sees it. */
#include "common/memory.h"
#include "tests/bench/gauges.h"
#include "tests/bench/measures.h"
#include "tests/bench/plot.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workers.h"
#include "tests/support/logged.h"
#include "tests/support/random.h"

#include <stdlib.h>

#define PLOT "docs/time-per-call.svg"

#define SPELL (10 * SECOND)

static void require_hits(int64_t before, size_t calls)
{
    int64_t hits = proxy_counter("calls", "hit") - before;
    require(hits == (int64_t)calls, "only %lld of %zu calls were hits", (long long)hits, calls);
}

void measure_call(const Scheduler *scheduler)
{
    enum { JOBS = 1000, REAL_TURNS = 300 };
    bench_begin_static(scheduler);
    add_held_jobs(scheduler, JOBS);
    warm_cache(scheduler, JOBS);
    Baselines empty = baselines_open();
    Contender shim = contender_polling(scheduler, THROUGH_SHIMS, JOBS);
    Contender direct = contender_polling(scheduler, AROUND_SHIMS, JOBS);
    int64_t hits = proxy_counter("calls", "hit");
    double cpu = cpu_seconds(proxy_pid());
    /* The real command gets few turns, as the server's work after each would disturb the next contender. */
    for (size_t i = 0; i < REAL_TURNS; i++) {
        take_turns((Contender *[]){&empty.dynamically_linked, &empty.statically_linked, &shim}, 3,
                   SPELL / REAL_TURNS);
        take_turns((Contender *[]){&direct}, 1, 0);
    }
    cpu = cpu_seconds(proxy_pid()) - cpu;
    require_hits(hits, shim.times.count);
    report_baselines(&empty);
    report_times("through the shim", &shim);
    report_times("the real command", &direct);
    report("the proxy's CPU time for a call", "%.0f us", cpu * 1e6 / (double)shim.times.count);
    report_against(&empty, "median", quantile(&shim.times, 0.5), 1.3);
    report_against(&empty, "p99", quantile(&shim.times, 0.99), 3);
}

void measure_scale(const Scheduler *scheduler)
{
    const size_t JOBS[] = {scaled(1000), scaled(10000), scaled(70000), scaled(230000), scaled(700000)};
    enum { SIZES = COUNT_OF(JOBS) };
    Contender shims[SIZES];
    Contender *all[SIZES + 2];
    Session sessions[SIZES];
    int64_t hits[SIZES];
    for (size_t i = 0; i < SIZES; i++) {
        bench_begin_static(scheduler);
        add_held_jobs(scheduler, JOBS[i]);
        warm_cache(scheduler, JOBS[i]);
        shims[i] = contender_polling(scheduler, THROUGH_SHIMS, JOBS[i]);
        all[i] = &shims[i];
        sessions[i] = session;
        hits[i] = proxy_counter("calls", "hit");
    }
    must_run(ARGV("sync", "--file-system", session.directory));
    Baselines empty = baselines_open();
    all[SIZES] = &empty.dynamically_linked;
    all[SIZES + 1] = &empty.statically_linked;
    take_turns(all, COUNT_OF(all), 2 * SPELL);

    report_baselines(&empty);
    PlotPoint points[SIZES];
    for (size_t i = 0; i < SIZES; i++) {
        session = sessions[i];
        require_hits(hits[i], shims[i].times.count);
        report_times(formatted("%zu jobs stored", JOBS[i]), &shims[i]);
        points[i] = (PlotPoint){JOBS[i], quantile(&shims[i].times, 0.5), quantile(&shims[i].times, 0.99)};
    }
    report_target("median with the most jobs, over that with the fewest",
                  points[SIZES - 1].median / points[0].median, AT_MOST, 1.1);
    if (is_short())
        return;
    plot_write(PLOT, points, SIZES, quantile(&empty.dynamically_linked.times, 0.5),
               quantile(&empty.statically_linked.times, 0.5));
    report("plot", PLOT);
}

/* Makes the cluster's accounting file, and returns its path. */
static const char *generate_accounting(size_t records)
{
    must_run(ARGV(formatted("%s/standin", own_folder()), "init", session_path("history"), "sge"));
    must_run(ARGV(session_path("history/bin/standin"), "generate", formatted("%zu", records), "done"));
    return session_path("history/default/common/accounting");
}

void measure_accounting(const Scheduler *scheduler)
{
    enum { WARMING_CALLS = 10, REAL_TURNS = 30, JOBS_A_TURN = 10 };
    size_t records = scaled(700000);
    bench_begin_static(scheduler);
    const char *history = generate_accounting(records);
    act_as("root");
    must_run(ARGV("mv", history, formatted("%s/default/common/accounting", getenv("SGE_ROOT"))));
    act_as("user1");
    Contender direct = contender_running(AROUND_SHIMS, ARGV("qacct", "-j", "{id}"));
    Contender first = contender_running(THROUGH_SHIMS, ARGV("qacct", "-j", "{id}"));
    Contender again = contender_running(THROUGH_SHIMS, ARGV("qacct", "-j", "{id}"));
    direct.prints_name = first.prints_name = again.prints_name = true;
    double warming = 0;
    for (size_t job = 1; job <= WARMING_CALLS; job++)
        warming += run_once(&first, job);
    await_rest();
    Random random = {1};
    for (size_t i = 0; i < (size_t)REAL_TURNS * JOBS_A_TURN; i++) {
        size_t job = 1 + random_below(&random, records);
        samples_add(&first.times, run_once(&first, job));
        samples_add(&again.times, run_once(&again, job));
        if (i % JOBS_A_TURN == 0)
            samples_add(&direct.times, run_once(&direct, job));
    }
    report_times("the real command", &direct);
    report(formatted("the first %d calls together, indexing included", WARMING_CALLS), "%.0f ms",
           warming / 1e3);
    report_times("a job that was not asked about before", &first);
    report_times("the same job again", &again);
    double real_time = quantile(&direct.times, 0.5);
    report_target("times faster, first", real_time / quantile(&first.times, 0.5), AT_LEAST, 20);
    report_target("times faster, again", real_time / quantile(&again.times, 0.5), AT_LEAST, 100);
}

void measure_submit(const Scheduler *scheduler)
{
    bench_begin_static(scheduler);
    add_held_jobs(scheduler, 100);
    warm_cache(scheduler, 100);
    Baselines empty = baselines_open();
    Contender shim = contender_submitting(scheduler, THROUGH_SHIMS);
    Contender direct = contender_submitting(scheduler, AROUND_SHIMS);
    take_turns((Contender *[]){&empty.dynamically_linked, &empty.statically_linked, &shim, &direct}, 4,
               SPELL);
    report_baselines(&empty);
    report_times("through the shim", &shim);
    report_times("the real command", &direct);
    double added = quantile(&shim.times, 0.5) - quantile(&direct.times, 0.5);
    report("added", "%.0f us", added);
    report_against(&empty, "added", added, 2);
}
