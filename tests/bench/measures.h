/* Each runs in a process of its own, inside the scheduler's lab if it has one. */
#ifndef QSHIELD_BENCH_MEASURES_H
#define QSHIELD_BENCH_MEASURES_H

#include "tests/bench/schedulers.h"

/* Where a measure finds the script of the lab that it runs in. */
#define LAB_SCRIPT_VARIABLE "BENCH_LAB_SCRIPT"

void measure_call(const Scheduler *scheduler);
void measure_scale(const Scheduler *scheduler);
void measure_busy(const Scheduler *scheduler);
void measure_refresh(const Scheduler *scheduler);
void measure_memory(const Scheduler *scheduler);
void measure_crowd(const Scheduler *scheduler);
void measure_rest(const Scheduler *scheduler);
void measure_accounting(const Scheduler *scheduler);
void measure_submit(const Scheduler *scheduler);
void measure_latency(const Scheduler *scheduler);
void measure_chain(const Scheduler *scheduler);
void measure_polling(const Scheduler *scheduler);
void measure_grid(const Scheduler *scheduler);
void measure_loops(const Scheduler *scheduler);
void measure_runaway(const Scheduler *scheduler);
void measure_failure(const Scheduler *scheduler);
void measure_repeats(const Scheduler *scheduler);

#endif
