/* A subject is what one query at a time refreshes: a view, a whole answer, a roster. Callers wait on it. */
#ifndef QSHIELD_CACHE_SUBJECT_H
#define QSHIELD_CACHE_SUBJECT_H

#include "common/list.h"
#include "common/table.h"
#include "proxy/dialects/dialect.h"
#include "proxy/settings/settings.h"

typedef struct Query Query;

typedef struct {
    uint64_t id;
    Query *query; /* queued or running */
    List waiters;
    /* Until then its query is wanted with nobody waiting, as a caller has left with an old answer. */
    Moment wanted_until;
    Moment keep_until; /* it is forgotten once idle, but not before */

    Moment succeeded; /* when its latest good query began */
    unsigned variant; /* for its query's own use */
    /* After a slow query, what is no older than that query stays fresh for longer than a round. */
    Moment stretched_from;
    Moment stretched_until;

    Verdict failure; /* of its latest query; it counts until retry_at */
    Moment retry_at;
    Duration backoff;
} Subject;
typedef Subject WaitList;

typedef struct Waiter Waiter;
struct Waiter {
    /* The wait is over when this is called. It may wait again, but must not end another's wait. */
    void (*wake)(Waiter *waiter);
    Subject *subject;
    Moment due;
    ListLink in_subject;
    ListLink in_timers;
};

/* {0} is valid. */
typedef struct {
    NumberTable by_id;
    List timers;
    Moment next_due; /* no later than any timer */
} Subjects;

Subject *subject_find(const Subjects *subjects, uint64_t id);
/* Makes it if need be. It lasts at least until the next subjects_forget_idle(). */
Subject *subject_of(Subjects *subjects, uint64_t id) __attribute__((returns_nonnull));
bool subject_is_failing(const Subject *subject);
/* Notes how a query ended that took this long. */
void subject_conclude(Subject *subject, const Settings *settings, Verdict verdict, Moment began,
                      Duration took);
void subject_wake_all(Subject *subject);

/* Until the subject's query ends or `due`, which may be MOMENT_NEVER_DUE. */
void waiter_wait(Subjects *subjects, Waiter *waiter, Subject *subject, Moment due);
void waiter_leave(Waiter *waiter);

/* Returns when the next is due. */
Moment subjects_wake_due(Subjects *subjects);
void subjects_forget_idle(Subjects *subjects);
void subjects_release(Subjects *subjects);

#endif
