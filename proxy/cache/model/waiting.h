/* Waiting on the event loop: for a list to be woken, or for a moment, whichever comes first. */
#ifndef QSHIELD_CACHE_WAITING_H
#define QSHIELD_CACHE_WAITING_H

#include "common/clock.h"
#include "common/list.h"

/* {0} is valid. */
typedef struct {
    List waiters;
} WaitList;

typedef struct Waiter Waiter;
struct Waiter {
    /* The wait is over when this is called. It may wait again, but must not end another's wait. */
    void (*wake)(Waiter *waiter);
    Moment due;
    ListLink in_list;
    ListLink in_timers;
};

/* {0} is valid. */
typedef struct {
    List waiters;
    Moment next_due; /* no later than any waiter's */
} Timers;

/* `list` may be NULL, and `due` MOMENT_NEVER_DUE. */
void waiter_wait(Waiter *waiter, WaitList *list, Timers *timers, Moment due);
void waiter_leave(Waiter *waiter);

void wait_list_wake(WaitList *list);
/* Returns when the next is due. */
Moment timers_wake_due(Timers *timers);

#endif
