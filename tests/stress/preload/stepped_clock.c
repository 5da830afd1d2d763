/* For LD_PRELOAD: adds to the wall clock the seconds that the symbolic link $STEPPED_CLOCK points to. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static time_t step(void)
{
    int saved = errno;
    const char *link = getenv("STEPPED_CLOCK");
    char seconds[32] = "";
    time_t value = link && readlink(link, seconds, sizeof seconds - 1) > 0 ? strtol(seconds, NULL, 10) : 0;
    errno = saved;
    return value;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
        now->tv_sec += step();
    return result;
}

int gettimeofday(struct timeval *now, void *zone)
{
    (void)zone;
    struct timespec precise;
    int result = clock_gettime(CLOCK_REALTIME, &precise);
    *now = (struct timeval){precise.tv_sec, precise.tv_nsec / 1000};
    return result;
}

time_t time(time_t *now)
{
    struct timespec precise;
    clock_gettime(CLOCK_REALTIME, &precise);
    if (now)
        *now = precise.tv_sec;
    return precise.tv_sec;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
