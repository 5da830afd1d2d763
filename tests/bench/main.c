/*
 * `bench [MEASURE...] [SCHEDULER...]`, from the top of the checkout. A missed target is printed, and is no
 * failure. BENCH_SHORT=1 picks the short forms. With BENCH_TOGETHER=1 all run at once, each in its own lab.
 */
#include "common/memory.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/bench/workers.h"
#include "tests/support/logged.h"
#include "tests/system/standin_session.h"

#include <err.h>
#include <errno.h>
#include <pwd.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { LAB_USUAL, LAB_FORGETFUL, LAB_ROOMY } LabKind;

typedef struct {
    const char *name;
    const char *title;
    void (*take)(const Scheduler *scheduler);
    const Scheduler *schedulers[4];
    LabKind lab;
} Measure;

#define REAL_SCHEDULERS &GRID_ENGINE, &SLURM, &PBS, &LSF

static const Measure MEASURES[] = {
    {"call", "a cached answer about one job", measure_call, .schedulers = {&GRID_ENGINE, &SLURM}},
    {"scale", "the same with more and more jobs stored", measure_scale, .schedulers = {&STANDIN}},
    {"busy", "the same during a large refresh", measure_busy, .schedulers = {&STANDIN}},
    {"refresh", "CPU time and writes of a refresh", measure_refresh, .schedulers = {&STANDIN}},
    {"memory", "the proxy's resident memory and wake-ups", measure_memory, .schedulers = {&STANDIN}},
    {"crowd", "10,000 callers at once on a cold cache", measure_crowd, .schedulers = {&STANDIN}},
    {"rest", "GET /v1/jobs/{id}", measure_rest, .schedulers = {&STANDIN}},
    {"accounting", "qacct -j among 700,000 records", measure_accounting, .schedulers = {&GRID_ENGINE}},
    {"submit", "what the shim adds to a submit", measure_submit,
     .schedulers = {&STANDIN, &GRID_ENGINE, &SLURM}},
    {"latency", "how late the end of a short job is seen", measure_latency, .schedulers = {REAL_SCHEDULERS}},
    {"chain", "jobs of 2 s, one after another", measure_chain, .schedulers = {REAL_SCHEDULERS}},
    {"polling", "1,000 jobs, each polled every 5 s", measure_polling, .schedulers = {REAL_SCHEDULERS}},
    {"grid", "the server's work, by the ids polled and the jobs it holds", measure_grid,
     .schedulers = {REAL_SCHEDULERS}, LAB_ROOMY},
    {"loops", "calls that no cache can save", measure_loops, .schedulers = {REAL_SCHEDULERS}},
    {"runaway", "beside 40 processes that ask without a pause", measure_runaway,
     .schedulers = {REAL_SCHEDULERS}},
    {"failure", "how long a call takes to fail", measure_failure, .schedulers = {REAL_SCHEDULERS}},
    {"repeats", "unusual calls, made again and again", measure_repeats, .schedulers = {REAL_SCHEDULERS},
     LAB_FORGETFUL},
};

static const char *const SCHEDULER_NAMES[] = {"sge", "slurm", "pbs", "lsf", NULL};

/* One measure on one scheduler. */
typedef struct {
    const Measure *measure;
    size_t index;
    char *directory; /* of its lab */
    bool is_ready;
    pid_t pid;
} Run;

static const Measure *measure_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++)
        if (strcmp(MEASURES[i].name, name) == 0)
            return &MEASURES[i];
    fprintf(stderr, "bench: \"%s\" is none of sge, slurm, pbs and lsf, nor one of these measures:\n", name);
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++)
        fprintf(stderr, "  %-12s%s\n", MEASURES[i].name, MEASURES[i].title);
    exit(2);
}

static pid_t start_aloud(const char *const *argv)
{
    pid_t pid = 0;
    return posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ) == 0 ? pid : 0;
}

static bool succeeds(pid_t pid)
{
    int status = 0;
    return pid && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

static const Scheduler *scheduler_of(const Run *run)
{
    return run->measure->schedulers[run->index];
}

static Words lab_command(const Run *run, const char *verb)
{
    const Scheduler *scheduler = scheduler_of(run);
    const char *variants[] = {[LAB_FORGETFUL] = scheduler->forgetful, [LAB_ROOMY] = scheduler->roomy};
    Words argv = words_from(ARGV("env", formatted("%s=%s/lab", scheduler->lab_variable, run->directory),
                                 variants[run->measure->lab]));
    words_add(&argv, lab_script(scheduler));
    words_add(&argv, verb);
    return argv;
}

static bool control_lab(const Run *run, const char *verb)
{
    Words argv = lab_command(run, verb);
    return succeeds(start_aloud(words_list(&argv)));
}

/* The lab's users may be unable to read the checkout, so they get copies of the programs. */
static void prepare(Run *run)
{
    run->is_ready = !lab_script(scheduler_of(run));
    if (run->is_ready)
        return;
    run->directory = duplicate("/tmp/qshield-bench.XXXXXX");
    if (!mkdtemp(run->directory))
        err(1, "cannot make %s", run->directory);
    const char *tree = product_tree();
    must_run(ARGV("cp", "-RP", formatted("%s/bin", tree), formatted("%s/libexec", tree), run->directory));
    for (const char *const *tool =
             ARGV("bench", "counter", "meter", "standin", "empty-dynamic", "empty-static");
         *tool; tool++)
        must_run(ARGV("install", "-D", formatted("%s/%s", own_folder(), *tool),
                      formatted("%s/tests/%s", run->directory, *tool)));
    must_run(ARGV("chmod", "-R", "a+rX", run->directory));
    run->is_ready = control_lab(run, "up");
}

static void start(Run *run, bool together)
{
    const Scheduler *scheduler = scheduler_of(run);
    printf("%s%s: %s, on %s%s\n", together ? "" : "\n", run->measure->name, run->measure->title,
           scheduler->name, run->is_ready ? "" : "\n  not run: the lab did not start");
    if (!run->is_ready)
        return;
    Words argv = run->directory ? lab_command(run, "run") : words_from(ARGV("env"));
    if (run->directory) {
        words_add(&argv, getpwuid(geteuid())->pw_name);
        words_add(&argv, argv.items[1]);
        words_adopt(&argv, formatted(LAB_SCRIPT_VARIABLE "=%s", realpath(lab_script(scheduler), NULL)));
    }
    for (const char *const *name = ARGV("BENCH_SHORT", "BENCH_JOBS", "TEST_KEEP"); *name; name++)
        if (getenv(*name))
            words_adopt(&argv, formatted("%s=%s", *name, getenv(*name)));
    if (together)
        words_adopt(&argv, formatted(PREFIX_VARIABLE "=%-8s%-5s", run->measure->name, scheduler->dialect));
    words_adopt(&argv, run->directory ? formatted("%s/tests/bench", run->directory)
                                      : formatted("%s/bench", own_folder()));
    words_add(&argv, "--here");
    words_add(&argv, run->measure->name);
    words_adopt(&argv, formatted("%zu", run->index));
    run->pid = start_aloud(words_list(&argv));
}

static bool finish(const Run *run)
{
    bool has_worked = !run->is_ready || succeeds(run->pid);
    if (run->directory && control_lab(run, "down"))
        must_run(ARGV("rm", "-rf", run->directory));
    return has_worked;
}

/* All labs are up before any measure starts, as starting one is heavy. */
static bool run_at_once(Run *runs, size_t count)
{
    bool has_worked = true;
    for (size_t i = 0; i < count; i++)
        prepare(&runs[i]);
    for (size_t i = 0; i < count; i++)
        start(&runs[i], count > 1);
    for (size_t i = 0; i < count; i++)
        has_worked &= finish(&runs[i]);
    leave_if_interrupted();
    return has_worked;
}

static bool is_chosen(const Words *chosen, const char *name)
{
    return !chosen->count || list_has(words_list(chosen), name);
}

static size_t choose_runs(char *const *args, Run *runs)
{
    Words measures = {0};
    Words schedulers = {0};
    for (; *args; args++) {
        if (list_has(SCHEDULER_NAMES, *args))
            words_add(&schedulers, *args);
        else
            words_add(&measures, measure_named(*args)->name);
    }
    size_t count = 0;
    for (const Measure *measure = MEASURES; measure < MEASURES + COUNT_OF(MEASURES); measure++) {
        for (size_t i = 0; i < COUNT_OF(measure->schedulers) && is_chosen(&measures, measure->name); i++) {
            const Scheduler *scheduler = measure->schedulers[i];
            if (scheduler && is_chosen(&schedulers, scheduler->dialect) &&
                (!scheduler->lab_source || lab_script(scheduler)))
                runs[count++] = (Run){.measure = measure, .index = i};
        }
    }
    return count;
}

/* In a lab, a measure starts as an ordinary user: Slurm answers root's queries at a higher cost. */
static void take_here(const Measure *measure, size_t index)
{
    const Scheduler *scheduler = measure->schedulers[index % COUNT_OF(measure->schedulers)];
    if (scheduler->lab_variable) {
        require(chdir("/tmp") == 0, "cannot enter /tmp: %m");
        act_as("user1");
    }
    measure->take(scheduler);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    catch_interrupts();
    if (argc == 4 && strcmp(argv[1], "--here") == 0) {
        take_here(measure_named(argv[2]), strtoul(argv[3], NULL, 10));
        return 0;
    }
    static Run runs[COUNT_OF(MEASURES) * COUNT_OF(MEASURES[0].schedulers)];
    size_t count = choose_runs(argv + 1, runs);
    if (!count)
        errx(2, "no measure runs on these schedulers; PBS needs TEST_PBS_LAB, and LSF TEST_LSF_LAB");
    report_machine();
    size_t step = number_from_environment("BENCH_TOGETHER", 0) ? count : 1;
    bool has_worked = true;
    for (size_t i = 0; i < count; i += step)
        has_worked &= run_at_once(runs + i, step);
    return !has_worked;
}
