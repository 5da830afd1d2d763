/* A stress test is faults under load, between scenario_begin() and scenario_judge(). */
#ifndef QSHIELD_STRESS_SCENARIO_H
#define QSHIELD_STRESS_SCENARIO_H

#include "common/limits.h"
#include "tests/stress/truth.h"
#include "tests/support/random.h"

#include <criterion/criterion.h>

#define USUAL_MEMORY (64 * MIB)

typedef struct {
    Allowances allowances;
    Random random;
    size_t lost_budgets; /* how often the budget's file was destroyed, each of which may buy a burst */
    Moment began;
} Scenario;

extern Scenario scenario;

/* For the suite's `.init`. The load is not yet running. */
void scenario_prepare(void);
void scenario_begin(void);
/* Whether STRESS_SECONDS are not yet over. */
bool scenario_goes_on(void);
/* Sleeps for up to `longest`. */
void pause_up_to(Duration longest);
/* Waits for one if need be. */
pid_t running_proxy(void);
/* `label` is a line of /proc/PID/status, such as "VmRSS:". */
int64_t memory_kib(pid_t pid, const char *label);
int64_t open_descriptors(pid_t pid);
/* The running proxy has never taken more than this. */
void expect_memory_within(size_t bytes);
/* Stops the load, and expects right answers, single submits, a kept budget, recovery and no process left. */
void scenario_judge(void);

#endif
