/*
 * What the watch has seen of each job: since when it has been as it is, and when that was last confirmed. An
 * array counts as one job. This only expires answers, so it is kept in memory.
 */
#ifndef QSHIELD_CACHE_JOB_STATES_H
#define QSHIELD_CACHE_JOB_STATES_H

#include "common/clock.h"
#include "common/job.h"
#include "common/table.h"

enum { MOST_WATCHED_JOBS = 100000 };

typedef struct {
    JobKey key;       /* plain, or an array's */
    uint64_t live;    /* a hash of its live tasks' states; 0 if none lives */
    uint64_t running; /* the same of those that have started, on which all queries agree */
    Moment since;     /* until a watch has covered it: when it was first asked about */
    Moment confirmed; /* when the latest watch that covered it began, or 0 */
    Moment asked;
    bool was_named;  /* by that watch, which was then not a job list */
    bool was_listed; /* ever, so that its age and its hold are known */
    bool is_own;
    bool is_denied; /* by name: the scheduler has no such job */
    bool can_move;  /* without a person's command */
} WatchedJob;

/* {0} is valid. */
typedef struct {
    WatchedJob *jobs;
    size_t count;
    size_t capacity;
    NumberTable places;
    bool is_given_up; /* there were more than MOST_WATCHED_JOBS, so it holds none */

    Moment confirmed; /* when the latest watch began */
    Moment changed;   /* the latest `since` that a watch has set */
    Moment moved;     /* the same without the jobs that it saw for the first time */
    uint64_t changes;
    size_t own_live;
    size_t own_moving;
} JobStates;

/* Valid until a job is next added. */
const WatchedJob *job_states_find(const JobStates *states, JobKey job);
/* Has the next watch by ids cover the job. NULL if there is no room. */
WatchedJob *job_states_ask(JobStates *states, JobKey job, bool is_own, Moment now);

/* A call about the job that began then was denied. */
void job_states_deny(JobStates *states, JobKey job, Moment began);

/* Adds one job or task to the findings of a query. `time` is `now` in seconds since the epoch. */
void job_states_observe(JobStates *seen, const JobInfo *job, Moment now, int64_t time);

typedef enum {
    COVERS_OWN_JOBS, /* a job of the user's that is missing has ended */
    COVERS_ASKED,    /* each job was asked about by name */
} Coverage;

/* Takes in what a query found, and forgets the jobs that are of no more interest. */
void job_states_merge(JobStates *states, const JobStates *seen, Coverage coverage, Moment began, Moment now);
/* Adds the jobs that were seen to change after a moment. */
void job_states_changed_since(const JobStates *states, Moment moment, JobKeys *jobs);
/* If the watch was given up, it gets another try. */
void job_states_forget_idle(JobStates *states, Moment now);
void job_states_release(JobStates *states);

#endif
