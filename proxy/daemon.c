#include "proxy/daemon.h"

#include "common/limits.h"
#include "common/list.h"
#include "common/log.h"
#include "common/memory.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

static void note_signal(LoopWatch *watch)
{
    OWNER_OF(watch, Daemon, signal_watch)->was_signalled = true;
}

/* Signals are blocked and not ignored, as commands would inherit that. */
static bool watch_signals(Daemon *daemon)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    daemon->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    signal(SIGCHLD, SIG_DFL);
    return sigprocmask(SIG_BLOCK, &signals, NULL) == 0 &&
           loop_watch(&daemon->loop, daemon->signal_fd, EPOLLIN, &daemon->signal_watch);
}

bool daemon_begin(Daemon *daemon, const Runtime *runtime, bool echo)
{
    *daemon = (Daemon){.signal_fd = -1, .signal_watch = {note_signal}};
    umask(077);
    /* So that what a large refresh has freed goes back to the system. */
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, 256 * KIB);
    mallopt(M_TRIM_THRESHOLD, 512 * KIB);
    char *log_path = formatted("%s/" RUNTIME_LOG, runtime->path);
    log_open(log_path, echo);
    free(log_path);
    bool is_ready = loop_open(&daemon->loop) && watch_signals(daemon);
    if (!is_ready)
        log_line("cannot set up the event loop: %s", strerror(errno));
    return is_ready;
}

void daemon_end(Daemon *daemon)
{
    if (daemon->signal_fd >= 0)
        close(daemon->signal_fd);
    loop_close(&daemon->loop);
    log_close();
}
