/* Large refreshes: what they cost, and what they do to calls and to memory. */
#include "common/files.h"
#include "common/memory.h"
#include "tests/bench/gauges.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIVE_JOBS scaled(230000)
#define MOST_JOBS scaled(700000)

static void begin_with_jobs(const Scheduler *scheduler, size_t jobs)
{
    bench_begin_static(scheduler);
    add_held_jobs(scheduler, jobs);
    warm_cache(scheduler, jobs);
}

/* The next call then starts a refresh of all jobs, as the calls that it would replace cost twice as much. */
static void expire(size_t jobs, const char *percent_changed)
{
    ask_about_all(jobs);
    ask_about_all(jobs);
    if (percent_changed)
        standin(ARGV("change", percent_changed));
    require(shimmed(ARGV("qshield", "refresh"))->status == 0, "qshield refresh failed");
    await_rest();
}

static void refresh(void)
{
    shimmed(ARGV("qstat", "-j", "1"));
    await_rest();
}

/* A change of 1% alters one of any hundred jobs in a row. */
static void require_current(size_t jobs)
{
    Buffer ids = {0};
    Buffer cached = {0};
    size_t commands = real_status_commands();
    for (size_t job = jobs - 99; job <= jobs; job++) {
        buffer_printf(&ids, "%zu%s", job, job < jobs ? "," : "");
        buffer_add(&cached, buffer_bytes(&shimmed(ARGV("qstat", "-j", formatted("%zu", job)))->out));
    }
    require(real_status_commands() == commands, "the refresh left jobs out:\n%s", real_commands_text());
    const Ran *current = real(ARGV("qstat", "-j", buffer_text(&ids)));
    require(bytes_equal(buffer_bytes(&cached), buffer_bytes(&current->out)), "the refresh missed a change");
    buffer_release(&cached);
    buffer_release(&ids);
}

static size_t save_listing(const char *path)
{
    real(ARGV("sh", "-c", "qstat -j '*' >\"$0\"", path));
    struct stat file;
    require(stat(path, &file) == 0 && file.st_size, "cannot save the listing in %s", path);
    return (size_t)file.st_size;
}

typedef struct {
    Samples cpu;     /* seconds */
    Samples hashing; /* likewise */
    Samples written; /* bytes */
    Samples wall;    /* seconds */
} Costs;

static void add_costs(Costs *costs, size_t jobs, const char *percent_changed, size_t listing_size)
{
    expire(jobs, percent_changed);
    pid_t proxy = proxy_pid();
    double cpu = cpu_seconds(proxy);
    uint64_t written = process_figure(proxy, "io", "wchar");
    Moment began = clock_now();
    refresh();
    samples_add(&costs->wall, in_seconds(clock_now() - began));
    samples_add(&costs->cpu, cpu_seconds(proxy) - cpu);
    /* The kernel adds what a child wrote to its parent's count. */
    samples_add(&costs->written, (double)(process_figure(proxy, "io", "wchar") - written - listing_size));
    require_current(jobs);
}

/* Returns the proxy's CPU time for one job. */
static double report_refresh(const Scheduler *scheduler, size_t jobs)
{
    enum { TURNS = 3 };
    begin_with_jobs(scheduler, jobs);
    size_t size = save_listing(session_path("listing"));
    Contender hash =
        contender_running(AROUND_SHIMS, ARGV(find_program("sha256sum", NULL), session_path("listing")));
    Costs costs = {0};
    for (int turn = 0; turn < TURNS; turn++) {
        add_costs(&costs, jobs, "1", size);
        run_once(&hash, 1);
        samples_add(&costs.hashing, hash.cpu_seconds);
    }
    double cpu = quantile(&costs.cpu, 0.5);
    report(formatted("%zu jobs, %.0f MB, 1%% changed", jobs, (double)size / 1e6),
           "CPU %.0f ms, sha256sum %.0f ms, %.1f MB written, %.2f s in all", cpu * 1e3,
           quantile(&costs.hashing, 0.5) * 1e3, quantile(&costs.written, 0.5) / 1e6,
           quantile(&costs.wall, 0.5));
    report_target("CPU time over that of sha256sum", cpu / quantile(&costs.hashing, 0.5), AT_MOST, 2);
    unlink(session_path("listing"));
    for (size_t i = 0; i < 3 && jobs == LIVE_JOBS; i++) {
        const char *percent = ARGV(NULL, "0.1", "10")[i];
        Costs other = {0};
        add_costs(&other, jobs, percent, size);
        report(formatted("the same with %s%% changed", percent ? percent : "0"),
               "CPU %.0f ms, %.1f MB written", quantile(&other.cpu, 0.5) * 1e3,
               quantile(&other.written, 0.5) / 1e6);
    }
    return cpu / (double)jobs;
}

void measure_refresh(const Scheduler *scheduler)
{
    double small = report_refresh(scheduler, MOST_JOBS / 10);
    report_refresh(scheduler, LIVE_JOBS);
    double large = report_refresh(scheduler, MOST_JOBS);
    report_target("CPU time a job with the most, over that with the fewest", large / small, AT_MOST, 1.2);
}

/*
 * `qshield refresh` expires all formats at once, so the cached answer is in a second format, refreshed first.
 * A call in the format that is being refreshed waits for it; the one that starts the refresh shows how long.
 */
void measure_busy(const Scheduler *scheduler)
{
    enum { REFRESHES = 5, XML_JOBS = 1000 };
    begin_with_jobs(scheduler, LIVE_JOBS);
    Baselines empty = baselines_open();
    Contender cached = contender_running(THROUGH_SHIMS, ARGV("qstat", "-xml", "-j", "{id}"));
    cached.jobs = XML_JOBS;
    cached.prints_name = true;
    for (size_t job = 1; job <= XML_JOBS; job++)
        run_once(&cached, job);
    Samples waits = {0};
    pid_t proxy = proxy_pid();
    for (int i = 0; i < REFRESHES; i++) {
        expire(LIVE_JOBS, "1");
        run_once(&cached, 1);
        await_rest();
        Process starter = process_start(launch_by(THROUGH_SHIMS, ARGV("sh", "-c", "qstat -j 1 >/dev/null")));
        WAIT_UNTIL(has_busy_worker(proxy) || !process_is_alive(starter.pid));
        Moment answered = 0;
        while (has_busy_worker(proxy)) {
            take_turns((Contender *[]){&empty.dynamically_linked, &empty.statically_linked, &cached}, 3,
                       5 * MILLISECOND);
            answered = answered || process_is_alive(starter.pid) ? answered : clock_now();
        }
        Ran ran = process_finish(&starter, PATIENCE);
        samples_add(&waits, in_seconds((answered ? answered : ran.ended) - ran.began));
        ran_release(&ran);
        require_current(LIVE_JOBS);
    }
    report_baselines(&empty);
    report_times("a cached answer", &cached);
    report_against(&empty, "p99", quantile(&cached.times, 0.99), 10);
    report("a call that needs the refresh waits", "%.2f s", quantile(&waits, 0.5));
}

static void report_idle(const char *label)
{
    enum { SETTLING = 5, WATCHED = 20 };
    pid_t proxy = proxy_pid();
    sleep(SETTLING);
    uint64_t sleeps = process_figure(proxy, "status", "voluntary_ctxt_switches");
    sleep(WATCHED);
    report_target(formatted("MB resident, idle %s", label), megabytes_of(proxy, "VmRSS"), AT_MOST, 10);
    report_target(formatted("wake-ups in %d s", WATCHED),
                  (double)(process_figure(proxy, "status", "voluntary_ctxt_switches") - sleeps), AT_MOST, 0);
}

static void report_peak(const char *label)
{
    pid_t proxy = proxy_pid();
    report_target(formatted("MB resident at most, %s", label), megabytes_of(proxy, "VmHWM"), AT_MOST, 64);
    char *path = formatted("/proc/%d/clear_refs", (int)proxy);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    require(write_all(fd, bytes_of("5")), "cannot reset the peak through %s: %m", path);
    close(fd);
    free(path);
}

void measure_memory(const Scheduler *scheduler)
{
    begin_with_jobs(scheduler, 1000);
    report_idle("with 1,000 jobs");
    begin_with_jobs(scheduler, MOST_JOBS);
    report_peak(formatted("storing %zu jobs", MOST_JOBS));
    expire(MOST_JOBS, "1");
    refresh();
    require_current(MOST_JOBS);
    report_peak("refreshing them");
    Contender listing = contender_running(THROUGH_SHIMS, ARGV("qstat", "-j", "*"));
    int64_t hits = proxy_counter("calls", "hit");
    run_once(&listing, 1);
    run_once(&listing, 1);
    require(proxy_counter("calls", "hit") == hits + 1, "the listing was not cached");
    report_peak(formatted("serving a listing of %.0f MB", (double)listing.printed / 1e6));
    report_idle("after that");
}
