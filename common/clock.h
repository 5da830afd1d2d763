#ifndef QSHIELD_COMMON_CLOCK_H
#define QSHIELD_COMMON_CLOCK_H

#include <stdint.h>

/* Microseconds since boot, so a stepped wall clock ages nothing. Zero means never. */
typedef int64_t Moment;
typedef int64_t Duration;

#define MILLISECOND ((Duration)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define MOMENT_NEVER_DUE INT64_MAX

/* Strictly increasing over all threads, so that two moments also tell which came first. */
Moment clock_now(void);
/* Waits; with an injected clock, lets that clock pass the time. */
void clock_sleep(Duration duration);

/* For tests. NULLs bring the real clock back. */
void clock_inject(Moment (*now)(void), void (*pass_time)(Duration));

static inline Moment later_of(Moment a, Moment b)
{
    return a > b ? a : b;
}

static inline Moment earlier_of(Moment a, Moment b)
{
    return a < b ? a : b;
}

static inline double in_seconds(Duration duration)
{
    return (double)duration / (double)SECOND;
}

#endif
