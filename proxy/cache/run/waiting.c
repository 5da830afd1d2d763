#include "proxy/cache/run/waiting.h"

#include "common/memory.h"

#include <stdlib.h>

/* A query may take up a fifth of the scheduler's time. */
enum { STRETCH = 5, DOUBTFUL_ROUNDS = 10 };

Subject *subject_find(const Subjects *subjects, uint64_t id)
{
    const uint64_t *address = numbers_find(&subjects->by_id, id);
    return address ? (Subject *)(uintptr_t)*address : NULL;
}

Subject *subject_of(Subjects *subjects, uint64_t id)
{
    Subject *subject = subject_find(subjects, id);
    if (subject)
        return subject;
    subject = allocate(sizeof *subject);
    subject->id = id;
    *numbers_put(&subjects->by_id, id) = (uintptr_t)subject;
    return subject;
}

bool subject_is_failing(const Subject *subject)
{
    return subject->retry_at && clock_now() < subject->retry_at;
}

/* Output that is not understood seldom mends itself, so that waits for longer than an outage. */
static void back_off(Subject *subject, const Settings *settings, Verdict verdict)
{
    Moment now = clock_now();
    subject->failure = verdict == VERDICT_DOUBTFUL ? VERDICT_DOUBTFUL : VERDICT_FAILED;
    Duration longest = settings->interval * (verdict == VERDICT_DOUBTFUL ? DOUBTFUL_ROUNDS : 1);
    subject->backoff = earlier_of(later_of(2 * subject->backoff, SECOND), longest);
    uint64_t jitter = number_hash((uint64_t)now, subject->id) % (uint64_t)(subject->backoff / 2 + 1);
    subject->retry_at = now + subject->backoff * 3 / 4 + (Duration)jitter;
    subject->keep_until = later_of(subject->keep_until, subject->retry_at + longest);
}

void subject_conclude(Subject *subject, const Settings *settings, Verdict verdict, Moment began,
                      Duration took)
{
    if (verdict != VERDICT_DATA) {
        back_off(subject, settings, verdict);
        return;
    }
    subject->succeeded = began;
    subject->retry_at = 0;
    subject->backoff = 0;
    Moment until = began + earlier_of(STRETCH * took, settings->max_stale);
    if (STRETCH * took > settings->interval && until > subject->stretched_until) {
        subject->stretched_from = began;
        subject->stretched_until = until;
        subject->keep_until = later_of(subject->keep_until, until);
    }
}

void waiter_leave(Waiter *waiter)
{
    list_leave(&waiter->in_subject);
    list_leave(&waiter->in_timers);
    waiter->subject = NULL;
}

void waiter_wait(Subjects *subjects, Waiter *waiter, Subject *subject, Moment due)
{
    waiter_leave(waiter);
    waiter->subject = subject;
    waiter->due = due;
    list_append(&subject->waiters, &waiter->in_subject);
    if (due == MOMENT_NEVER_DUE)
        return;
    list_append(&subjects->timers, &waiter->in_timers);
    subjects->next_due = earlier_of(subjects->next_due, due);
}

static void wake(Waiter *waiter)
{
    waiter_leave(waiter);
    waiter->wake(waiter);
}

/* Those that wait again join the end of the list. */
void subject_wake_all(Subject *subject)
{
    for (size_t left = subject->waiters.count; left > 0 && subject->waiters.first; left--)
        wake(OWNER_OF(subject->waiters.first, Waiter, in_subject));
}

Moment subjects_wake_due(Subjects *subjects)
{
    Moment now = subjects->timers.count ? clock_now() : 0;
    if (now >= subjects->next_due) {
        subjects->next_due = MOMENT_NEVER_DUE;
        ListLink *link = subjects->timers.first;
        for (size_t left = subjects->timers.count; left > 0 && link; left--) {
            Waiter *waiter = OWNER_OF(link, Waiter, in_timers);
            link = link->next;
            if (waiter->due <= now)
                wake(waiter);
            else
                subjects->next_due = earlier_of(subjects->next_due, waiter->due);
        }
    }
    return subjects->timers.count ? subjects->next_due : MOMENT_NEVER_DUE;
}

void subjects_forget_idle(Subjects *subjects)
{
    Moment now = clock_now();
    NumberTable kept = {0};
    for (size_t i = 0; i < subjects->by_id.capacity; i++) {
        Subject *subject = (Subject *)(uintptr_t)subjects->by_id.entries[i].value;
        if (subject && (subject->query || subject->waiters.count || subject->keep_until > now))
            *numbers_put(&kept, subject->id) = (uintptr_t)subject;
        else
            free(subject);
    }
    numbers_release(&subjects->by_id);
    subjects->by_id = kept;
}

void subjects_release(Subjects *subjects)
{
    for (size_t i = 0; i < subjects->by_id.capacity; i++)
        free((Subject *)(uintptr_t)subjects->by_id.entries[i].value);
    numbers_release(&subjects->by_id);
}
