#include "proxy/cache/model/waiting.h"

void waiter_leave(Waiter *waiter)
{
    list_leave(&waiter->in_list);
    list_leave(&waiter->in_timers);
}

void waiter_wait(Waiter *waiter, WaitList *list, Timers *timers, Moment due)
{
    waiter_leave(waiter);
    waiter->due = due;
    if (list)
        list_append(&list->waiters, &waiter->in_list);
    if (due == MOMENT_NEVER_DUE)
        return;
    list_append(&timers->waiters, &waiter->in_timers);
    timers->next_due = earlier_of(timers->next_due, due);
}

static void wake(Waiter *waiter)
{
    waiter_leave(waiter);
    waiter->wake(waiter);
}

/* Those that wait again join the end of the list. */
void wait_list_wake(WaitList *list)
{
    for (size_t left = list->waiters.count; left > 0 && list->waiters.first; left--)
        wake(OWNER_OF(list->waiters.first, Waiter, in_list));
}

Moment timers_wake_due(Timers *timers)
{
    Moment now = timers->waiters.count ? clock_now() : 0;
    if (now >= timers->next_due) {
        timers->next_due = MOMENT_NEVER_DUE;
        ListLink *link = timers->waiters.first;
        for (size_t left = timers->waiters.count; left > 0 && link; left--) {
            Waiter *waiter = OWNER_OF(link, Waiter, in_timers);
            link = link->next;
            if (waiter->due <= now)
                wake(waiter);
            else
                timers->next_due = earlier_of(timers->next_due, waiter->due);
        }
    }
    return timers->waiters.count ? timers->next_due : MOMENT_NEVER_DUE;
}
