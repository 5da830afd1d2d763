/*
 * The real cache, store and dialects on one thread, under a clock that the test moves. Queries wait until the
 * test performs them, and other things can happen while their commands run.
 */
#ifndef QSHIELD_TESTS_MODEL_WORLD_H
#define QSHIELD_TESTS_MODEL_WORLD_H

#include "proxy/cache/caller.h"
#include "tests/model/scheduler.h"
#include "tests/support/random.h"

#define MODEL_INTERVAL (30 * SECOND)
#define MODEL_MAX_STALE (15 * MINUTE)
enum {
    MODEL_RATE = 30,
    MODEL_BURST = 20,
    MODEL_PASS_RATE = 300,
    MODEL_PASS_BURST = 600,
    MODEL_CALLERS = 32,
    MODEL_IDS = 3
};

typedef enum { FORMAT_DETAILS, FORMAT_OTHER_DETAILS, FORMAT_LISTING, FORMAT_OWN_LISTING, FORMATS } Format;

typedef struct {
    Format format;
    uint64_t numbers[MODEL_IDS]; /* 0 where there is none */
    Moment arrived;
    Moment replied;
    Action action;
    bool is_overdue;
    bool is_failure; /* the scheduler's own words for an outage */
    Buffer out;
    int status;
    Caller *caller;
} Poll;

typedef struct {
    Random random;
    Scheduler scheduler;
    size_t real_commands; /* those that shims ran included */
    size_t server_bytes;  /* what the proxy's commands cost */
    size_t direct_bytes;  /* what the calls would have */
    Moment failure_ended; /* when the task of the latest command that failed did */
    size_t marks;
    size_t waiting;
    Buffer commands;     /* a line for each real one */
    Buffer story;        /* a line for each event, to explain a failure */
    const char *setting; /* NAME=VALUE for the calls from now on; NULL for the defaults */
    Duration command_takes;
    /* The test sets these two. The second is called while a command's output is on its way. */
    void (*answered)(const Poll *poll);
    void (*meanwhile)(void);
} World;

extern World world;

void world_begin(uint64_t seed, bool is_slurm);
void world_end(void);

/* Returns the number of the job, or 0 if there is no room for it. */
uint64_t world_submit(bool through_shim, Duration lag);
/* Around the shims. */
void world_add_jobs(size_t count, bool of_others);
void world_change(uint64_t number, bool through_shim, bool kills);

/* False if too many wait already. */
bool world_poll(Format format, const uint64_t numbers[MODEL_IDS]);
void world_hang_up(void);
/* Performs one of the queries that have begun. False if there is none. */
bool world_perform(void);
void world_pass_time(Duration duration);
/* Lets time pass until nobody waits. */
void world_settle(void);

typedef enum {
    RESTART_STOPPED,
    RESTART_KILLED,
    RESTART_STORE_DAMAGED,
    RESTART_JOURNAL_LOST,
    RESTARTS
} Restart;

/* Not during a command. `while_down` may be NULL. */
void world_restart(Restart restart, void (*while_down)(void));

#endif
