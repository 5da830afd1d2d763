/*
 * What the scheduler-neutral suite (tests/system/scheduler) needs to know of a scheduler. Each
 * drivers/NAME.c defines DRIVER and becomes one program, which `make test-system-NAME` runs. The file may
 * add Criterion tests of its own to the suite `scheduler`. drivers/standin.c is an example.
 */
#ifndef QSHIELD_TESTS_DRIVER_H
#define QSHIELD_TESTS_DRIVER_H

#include "tests/support/pattern.h"
#include "tests/support/random.h"
#include "tests/system/session.h"

typedef enum {
    PLAN_HELD,    /* never starts */
    PLAN_RUNNING, /* starts and sleeps for an hour */
    PLAN_SHORT,   /* starts and ends at once, with `exit_status` */
} Plan;

typedef struct {
    Plan plan;
    char name[256];
    int exit_status;
    unsigned tasks;    /* above 0 for an array of tasks 1 to `tasks` */
    const char *value; /* NULL, or odd bytes to put where the scheduler shows them: a variable, a comment */
    uint64_t number;   /* set once it is submitted */
} Job;

/* The jobs of the differential test. */
typedef struct {
    Job *jobs;
    size_t count;
    size_t capacity;
} Population;

typedef enum { SERVER_STOP, SERVER_START, SERVER_FREEZE, SERVER_THAW } ServerAction;

typedef struct {
    const char *dialect;

    /* A script with `up`, `run USER CMD...` and `down`: a path from the top of the checkout, or NULL. */
    const char *lab;
    /* For a lab outside the checkout, the variable that names its script. Unset, the suite is skipped. */
    const char *lab_variable;
    /* Optional. The variable that chooses the lab's directory, so that each run has a lab of its own. */
    const char *directory_variable;
    /* The suite is skipped if one of these files is missing. May be NULL. */
    const char *const *needed_files;
    bool works_without_root;

    /*
     * Fills the command that submits `job`, with its output going to /dev/null. It gets no stdin. The first
     * number on its stdout is the job's.
     */
    void (*submit)(const Job *job, Words *argv);
    /* Deletes jobs, whole arrays too, with {ids...}. Failures are ignored. */
    Pattern cancel;

    /* These three must print the names of the jobs they show, at least the first 8 letters. */
    Pattern listing;    /* the user's live jobs, and no ended ones */
    Pattern poll;       /* one live job */
    Pattern poll_ended; /* one job that has ended */
    /* What `poll_ended` prints once the record of a job that ended with status 0 is final. */
    const char *ended_text;

    /* NULL-terminated. Per-job calls, each tried with known, unknown, finished and mixed ids. */
    const Pattern *formats;
    /* NULL-terminated extended regular expressions for what may differ between two calls. May be NULL. */
    const char *const *ticking;

    /* The rest but `server` is for the differential test, and optional. */
    bool has_arrays;
    const char *const *odd_names;  /* NULL-terminated; each gets a held job */
    const char *const *odd_values; /* likewise */
    /* Adds jobs of other kinds, with population_submit(). */
    void (*populate)(Population *population);
    /* Fills a status call. Without it, `formats` get random numbers. Keep to some 40 views. */
    void (*random_call)(Random *random, const Population *population, Words *argv);

    /* Returns once it has taken effect. The suite itself waits until a started server answers. */
    void (*server)(ServerAction action);
} Driver;

extern const Driver DRIVER;

/* Submits around the shims. */
const Job *population_submit(Population *population, Job job);
const Job *random_job(Random *random, const Population *population);
/* The number of a random job; one time in six, of none. */
uint64_t random_number(Random *random, const Population *population);

/* For `server`. These run outside the lab, as whoever runs the tests, and must succeed. */
const char *lab_directory(void);
/* Such as lab_command(ARGV("stop", "slurmctld")) or lab_command(ARGV("run", "root", "sge_qmaster")). */
void lab_command(const char *const *args);
/* Signals the pid in a file; a relative path is below lab_directory(). But for STOP and CONT, awaits its end.
 */
void lab_signal(const char *pid_file, int signal);

#endif
