/* The schedulers that the measures run on. */
#ifndef QSHIELD_BENCH_SCHEDULERS_H
#define QSHIELD_BENCH_SCHEDULERS_H

#include "tests/support/pattern.h"

enum { ARRAY_TASKS = 40 };

typedef enum { OWN_JOBS, FORGOTTEN_JOBS, OTHERS_JOBS, TASKS, ARRAYS, NO_JOBS } Subjects;

/* A call that is made again and again, for each of its subjects. */
typedef struct {
    const char *label;
    Subjects subjects;
    Pattern call;
    Pattern beside;    /* optional: run before each pass, and not counted */
    Pattern meanwhile; /* optional: runs throughout, and is not counted */
    bool has_no_bulk;  /* so each job takes a command of its own, once an interval */
} Repetition;

typedef struct {
    const char *name;
    const char *dialect;
    const char *lab;          /* its script; NULL for the stand-in */
    const char *lab_source;   /* or the variable that names it */
    const char *lab_variable; /* that names its directory */
    const char *daemon;       /* what the script's `stop` and `freeze` take, if anything */
    const char *forgetful;    /* NAME=VALUE, for a lab that soon forgets ended jobs */
    const char *roomy;        /* and for one that takes 30,000 jobs */
    Pattern rest;             /* optional: as root, stops the scheduler's periodic runs */
    bool blocks_in_outage;

    /* The parts of a submit, in order. {id} is the job's name, and in the last the seconds that it sleeps. */
    Pattern submit;
    Pattern held;
    Pattern deferred;
    Pattern array;
    Pattern sleep;
    Pattern copy[2]; /* optional: submits copies of waiting jobs, far faster; without a hold, and with one */
    Pattern pad;     /* optional: makes a thousand deferred job records, whose ids are not polled */
    Pattern release;
    Pattern cancel;
    Pattern erase; /* optional: cancels, and leaves no history */

    const char *task_id;  /* `%` stands for the job's number and `#` for the task's */
    const char *array_id; /* likewise */
    Pattern poll;         /* these two show the names of live jobs; of others only beside DONE */
    Pattern listing;
    Pattern history;
    Pattern one_off; /* another {id} makes it another question, which no cache can answer */
    Pattern help;
    const Pattern *sliced;         /* NULL-terminated */
    const Repetition *repetitions; /* up to one without a label */
} Scheduler;

extern const Scheduler STANDIN, GRID_ENGINE, SLURM, PBS, LSF;

/* NULL if it has none, or none is named. */
const char *lab_script(const Scheduler *scheduler);

#endif
