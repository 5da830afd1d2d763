/* Reads what the store could answer a call with, and gathers what the freshness rule needs to judge it. */
#ifndef QSHIELD_CACHE_CANDIDATE_H
#define QSHIELD_CACHE_CANDIDATE_H

#include "proxy/cache/fetch/view.h"

/* Why the store cannot give a call's bytes, however fresh it is. */
typedef enum {
    MISS_NONE,
    MISS_UNCHECKED,   /* the self-check has yet to meet its case */
    MISS_UNCOVERED,   /* no query has covered one of its jobs */
    MISS_UNSLICEABLE, /* the pieces cannot give its bytes */
} MissReason;

typedef struct {
    MissReason miss;
    Freshness freshness; /* INVALID if there are no data */
    Moment stamp;        /* its oldest part's */
    Answer answer;
    bool in_file; /* then `out` is the file's name */

    bool shows_live;    /* jobs, so that a watch could confirm it */
    bool is_denial;     /* of all of its jobs, which a watch by ids could renew */
    bool is_of_others;  /* the job list does not have one of its jobs */
    bool is_unlisted;   /* no job list has told how old one of its jobs is, and whether it is held */
    bool was_submitted; /* one of its jobs, through the shims */
    bool has_stranger;  /* these two as in a Slice */
    bool has_passed_over;
} Candidate;

#define NO_CANDIDATE ((Candidate){.miss = MISS_UNCOVERED, .freshness = INVALID})

/* One caller's look at the store, inside a transaction. */
typedef struct {
    Cluster *cluster;
    const Request *request;
    const Settings *settings;
    Moment arrived;
    Moment now;
} Reading;

/* What the caller accepts of the entry; with none, of a query that takes no time. */
Terms reading_terms(const Reading *reading, const Entry *entry);

Candidate candidate_sliced(const Reading *reading, View *view);
Candidate candidate_whole(const Reading *reading, const Entry *entry);
/* It has no answer: the jobs stay in the store. One who follows them is not held up by each submit. */
Candidate candidate_job_list(const Reading *reading, bool is_following);
/* From what a task left for its waiters; no transaction is needed. */
Candidate candidate_leftover(const Reading *reading, const Leftover *leftover);

bool candidate_is_safe(const Candidate *candidate);

#endif
