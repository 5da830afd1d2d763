#include "common/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

static Moment (*injected_now)(void);
static void (*injected_sleep)(Duration);
static _Atomic Moment latest;

void clock_inject(Moment (*now)(void), void (*pass_time)(Duration))
{
    injected_now = now;
    injected_sleep = pass_time;
    latest = 0;
}

static Moment read_clock(void)
{
    if (injected_now)
        return injected_now();
    struct timespec time = {0};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

Moment clock_now(void)
{
    Moment now = read_clock();
    Moment before = latest;
    while (!atomic_compare_exchange_weak(&latest, &before, later_of(now, before + 1)))
        continue;
    return later_of(now, before + 1);
}

void clock_sleep(Duration duration)
{
    if (injected_sleep) {
        injected_sleep(duration);
        return;
    }
    struct timespec left = {duration / SECOND, duration % SECOND * 1000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}
