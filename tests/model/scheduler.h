/* A scheduler in memory that knows each job's true history, and prints like Grid Engine or Slurm. */
#ifndef QSHIELD_TESTS_MODEL_SCHEDULER_H
#define QSHIELD_TESTS_MODEL_SCHEDULER_H

#include "common/clock.h"
#include "proxy/dialects/answer.h"

enum { MODEL_JOBS = 22000, MODEL_VERSIONS = 8 };

/* Job N is named nNvV, where V counts its changes, so that any answer tells which state it is from. */
typedef struct {
    Moment submitted; /* 0 for a number that is not in use yet */
    Moment visible;   /* later than `submitted` while the scheduler lags */
    Moment ended;
    bool is_of_others;
    unsigned version;
    Moment replaced[MODEL_VERSIONS]; /* when each version gave way to the next */
} ModelJob;

typedef enum { HEALTHY, DOWN, CUTS_OFF } Health;

typedef struct {
    bool is_slurm;
    bool has_state_query; /* as Slurm has since 23.11 */
    const char *user;
    Health health;
    uint64_t latest;
    ModelJob jobs[MODEL_JOBS];
} Scheduler;

/* What the command prints now. False if it asks no server. */
bool scheduler_run(const Scheduler *scheduler, const char *const *argv, Answer *answer);
/* What the server moves for it, in bytes, as measured on real ones. */
size_t scheduler_load(const Scheduler *scheduler, const char *const *argv);
/* The version of the job that the output shows, or -1. */
int version_shown(Bytes output, uint64_t number);

#endif
