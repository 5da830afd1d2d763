/* Times whole processes, from before the start to after the wait, and checks what they print. */
#ifndef QSHIELD_BENCH_TIMING_H
#define QSHIELD_BENCH_TIMING_H

#include "tests/bench/sessions.h"

typedef struct {
    double *values;
    size_t count;
    size_t capacity;
} Samples;

void samples_add(Samples *samples, double value);
double mean(const Samples *samples);
/* 0.5 is the median. */
double quantile(Samples *samples, double share);

typedef struct {
    char *program;
    Words argv; /* "{id}" stands for a job's number and "{name}" for its name */
    Words environment;
    size_t jobs;        /* each turn is about one of the jobs 1 to `jobs` */
    bool prints_name;   /* of the job */
    size_t printed;     /* bytes, by the latest run */
    double cpu_seconds; /* of the latest run */
    Samples times;      /* in microseconds */
} Contender;

/* These take the environment of the session as it is now. */
Contender contender_running(Route route, const char *const *argv);
Contender contender_polling(const Scheduler *scheduler, Route route, size_t jobs);
Contender contender_submitting(const Scheduler *scheduler, Route route);
void contender_release(Contender *contender);

/* It is killed when this program ends. -1 on failure. */
pid_t start_program(const char *path, const char *const *argv, const Words *environment, int out);
/* Returns microseconds. It must succeed. */
double run_once(Contender *contender, size_t job);
/* One turn runs each once, in a random order and for a random job. There is at least one. */
void take_turns(Contender *const *contenders, size_t count, Duration duration);
void report_times(const char *label, Contender *contender);

/* Empty C programs, which go into the turns beside what is measured. */
typedef struct {
    Contender dynamically_linked;
    Contender statically_linked;
} Baselines;

Baselines baselines_open(void);
void report_baselines(Baselines *baselines);
/* `time` in medians of each. */
void report_against(Baselines *baselines, const char *label, double time, double target);

double microseconds_now(void);

#endif
