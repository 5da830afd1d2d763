/* Each runs in a process of its own, inside the scheduler's lab if it has one. */
#ifndef QSHIELD_BENCH_MEASURES_H
#define QSHIELD_BENCH_MEASURES_H

#include "tests/bench/schedulers.h"

void measure_call(const Scheduler *scheduler);
void measure_scale(const Scheduler *scheduler);
void measure_busy(const Scheduler *scheduler);
void measure_refresh(const Scheduler *scheduler);
void measure_memory(const Scheduler *scheduler);
void measure_crowd(const Scheduler *scheduler);
void measure_rest(const Scheduler *scheduler);
void measure_accounting(const Scheduler *scheduler);
void measure_submit(const Scheduler *scheduler);
void measure_polling(const Scheduler *scheduler);

#endif
