/* The user's jobs as one environment sees them: its schedulers, and whether their job lists are fresh. */
#ifndef QSHIELD_CACHE_JOB_SOURCES_H
#define QSHIELD_CACHE_JOB_SOURCES_H

#include "proxy/cache/cache.h"
#include "proxy/cache/model/sources.h"

typedef struct JobSources JobSources;

/* It keeps a copy of the environment. */
JobSources *job_sources_open(Cache *cache, const char *const *environment);
/* The same, for an environment in which `entry`, a NAME=VALUE, takes the place of any other of its name. */
JobSources *job_sources_with(JobSources *job_sources, const char *entry);
JobSources *job_sources_hold(JobSources *job_sources);
void job_sources_release(JobSources *job_sources);
void job_sources_settings(const JobSources *job_sources, Settings *settings);

/* What one request needs. It is fixed at the first look, so that later submits cannot keep it waiting. */
typedef struct {
    /* It has had an answer before. Submits and changes then show with the next watch. */
    bool is_following;
    /* It waits for news anyway, and should not hear of every slow refresh. */
    bool is_patient;
    /* It asks only once, so it waits longer for outcomes, details and history. */
    bool is_thorough;
    /* Nobody waits for a change, as with a scrape: a job list is good for the whole interval. */
    bool needs_no_watch;
    /* Its answer denies no job, so it may miss what other hosts submitted in the last second. */
    bool denies_no_job;
    Moment list_after; /* these two ask for more than the freshness rule gives; 0 for no more */
    Moment outcomes_after;
    DetailsNeed details; /* it shows the details of jobs with this need or more; NEED_NONE for none */
    bool wants_history;

    Moment arrived;
    Moment marks;
} JobDemand;

typedef enum {
    JOBS_READY,
    JOBS_PENDING,     /* look again after a wait */
    JOBS_UNAVAILABLE, /* there is nothing young enough, and no query to wait for */
    JOBS_NO_SCHEDULER,
} JobLookupOutcome;

enum { PROBLEM_SIZE = 640 };

typedef struct {
    JobLookupOutcome outcome;
    Sources sources; /* those that have ever answered */
    Moment stamp;    /* the oldest of theirs */
    bool stale;
    bool lacks_outcomes;        /* accounting is failing */
    bool partial_history;       /* jobs may have come and gone unseen */
    char problem[PROBLEM_SIZE]; /* a sentence, or empty */
    /* What to wait for until the outcome, or the jobs, may differ. */
    WaitList *wait_list;
    Moment due;
} JobLookup;

/* Called for JOBS_READY, in the transaction in which the job lists were found fresh. */
typedef void JobReader(void *context, Store *store, const JobLookup *look);

/* Starts the queries that are due. `read` may be NULL. */
JobLookup job_sources_look_up(JobSources *job_sources, JobDemand *demand, JobReader *read, void *context);

/* Its waiters wake whenever the stored jobs may have changed, and must only note that they did. */
WaitList *job_news(Cache *cache);
/* For a waiter that was away. */
bool job_news_since(Cache *cache, Moment moment);

#endif
