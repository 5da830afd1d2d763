#include "common/loop.h"

#include "common/memory.h"

#include <sys/epoll.h>
#include <unistd.h>

bool loop_open(Loop *loop)
{
    loop->fd = epoll_create1(EPOLL_CLOEXEC);
    return loop->fd >= 0;
}

bool loop_watch(Loop *loop, int fd, uint32_t events, LoopWatch *watch)
{
    return epoll_ctl(loop->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){events, {.ptr = watch}}) == 0;
}

void loop_unwatch(Loop *loop, int fd)
{
    epoll_ctl(loop->fd, EPOLL_CTL_DEL, fd, NULL);
}

static int timeout_until(Moment due)
{
    if (due == MOMENT_NEVER_DUE)
        return -1;
    Duration left = earlier_of(later_of(due - clock_now(), 0), 24 * HOUR);
    return (int)((left + MILLISECOND - 1) / MILLISECOND);
}

void loop_wait(Loop *loop, Moment due)
{
    struct epoll_event events[128];
    int count = epoll_wait(loop->fd, events, COUNT_OF(events), timeout_until(due));
    for (int i = 0; i < count; i++) {
        LoopWatch *watch = events[i].data.ptr;
        if (watch)
            watch->ready(watch);
    }
}

void loop_close(Loop *loop)
{
    close(loop->fd);
}
