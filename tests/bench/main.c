/* `bench [MEASURE...]`, from the top of the checkout. A missed target is printed, and is no failure. */
#include "common/memory.h"
#include "tests/bench/measures.h"
#include "tests/bench/report.h"
#include "tests/support/logged.h"

#include <err.h>
#include <pwd.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *title;
    void (*take)(const Scheduler *scheduler);
    const Scheduler *schedulers[3];
} Measure;

static const Measure MEASURES[] = {
    {"call", "a cached answer about one job", measure_call, {&GRID_ENGINE, &SLURM}},
    {"scale", "the same with more and more jobs stored", measure_scale, {&STANDIN}},
    {"busy", "the same during a large refresh", measure_busy, {&STANDIN}},
    {"refresh", "CPU time and writes of a refresh", measure_refresh, {&STANDIN}},
    {"memory", "the proxy's resident memory and wake-ups", measure_memory, {&STANDIN}},
    {"crowd", "10,000 callers at once on a cold cache", measure_crowd, {&STANDIN}},
    {"rest", "GET /v1/jobs/{id}", measure_rest, {&STANDIN}},
    {"accounting", "qacct -j among 700,000 records", measure_accounting, {&GRID_ENGINE}},
    {"submit", "what the shim adds to a submit", measure_submit, {&STANDIN, &GRID_ENGINE, &SLURM}},
    {"polling", "1,000 jobs, each polled every 5 s", measure_polling, {&GRID_ENGINE, &SLURM}},
};

static const Measure *measure_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++)
        if (strcmp(MEASURES[i].name, name) == 0)
            return &MEASURES[i];
    fprintf(stderr, "bench: there is no measure \"%s\". These exist:\n", name);
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++)
        fprintf(stderr, "  %-12s%s\n", MEASURES[i].name, MEASURES[i].title);
    exit(2);
}

static bool run_aloud(const char *const *argv)
{
    pid_t pid = 0;
    int status = 0;
    return posix_spawn(&pid, argv[0], NULL, NULL, (char *const *)argv, environ) == 0 &&
           waitpid(pid, &status, 0) == pid && status == 0;
}

static bool run_in_lab(const Scheduler *scheduler, const char *const self[4])
{
    char directory[] = "/tmp/qshield-bench.XXXXXX";
    if (!mkdtemp(directory))
        err(1, "cannot make %s", directory);
    char *lab = formatted("%s/lab", directory);
    setenv(scheduler->lab_variable, lab, 1);
    bool is_up = run_aloud(ARGV(scheduler->lab, "up"));
    if (!is_up)
        puts("  not run: the lab did not start");
    bool has_failed = is_up && !run_aloud(ARGV(scheduler->lab, "run", getpwuid(geteuid())->pw_name,
                                               formatted("%s=%s", scheduler->lab_variable, lab), self[0],
                                               self[1], self[2], self[3]));
    run_aloud(ARGV(scheduler->lab, "down"));
    rmdir(directory);
    free(lab);
    return !has_failed;
}

static bool run_measure(const Measure *measure)
{
    bool has_worked = true;
    for (size_t i = 0; i < COUNT_OF(measure->schedulers) && measure->schedulers[i]; i++) {
        const Scheduler *scheduler = measure->schedulers[i];
        printf("\n%s: %s, on %s\n", measure->name, measure->title, scheduler->name);
        const char *const *self =
            ARGV(formatted("%s/bench", own_folder()), "--here", measure->name, formatted("%zu", i));
        has_worked &= scheduler->lab ? run_in_lab(scheduler, self) : run_aloud(self);
        leave_if_interrupted();
    }
    return has_worked;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    catch_interrupts();
    if (argc == 4 && strcmp(argv[1], "--here") == 0) {
        const Measure *measure = measure_named(argv[2]);
        measure->take(measure->schedulers[strtoul(argv[3], NULL, 10) % COUNT_OF(measure->schedulers)]);
        return 0;
    }
    for (int i = 1; i < argc; i++)
        measure_named(argv[i]);
    report_machine();
    bool has_worked = true;
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++)
        if (argc == 1 || list_has((const char *const *)argv + 1, MEASURES[i].name))
            has_worked &= run_measure(&MEASURES[i]);
    return !has_worked;
}
