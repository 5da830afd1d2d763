#include "proxy/proxy.h"

#include "common/limits.h"
#include "common/list.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/version.h"
#include "proxy/home.h"
#include "proxy/http/server.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    ProxyMode mode;
    Loop loop;
    CacheSetup setup;
    Cache *cache;
    Server *server;
    HomeWatch home;
    ProgramWatch program;
    int signal_fd;
    LoopWatch signal_watch;
    bool was_signalled;
} Proxy;

static void note_signal(LoopWatch *watch)
{
    OWNER_OF(watch, Proxy, signal_watch)->was_signalled = true;
}

/* Signals are blocked and not ignored, as commands would inherit that. */
static bool watch_signals(Proxy *proxy)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    proxy->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    proxy->signal_watch.ready = note_signal;
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    signal(SIGCHLD, SIG_DFL);
    return sigprocmask(SIG_BLOCK, &signals, NULL) == 0 &&
           loop_watch(&proxy->loop, proxy->signal_fd, EPOLLIN, &proxy->signal_watch);
}

static Moment idle_at(const Proxy *proxy)
{
    bool stays = proxy->mode == PROXY_FOREGROUND || server_is_busy(proxy->server);
    return stays ? MOMENT_NEVER_DUE : cache_idle_at(proxy->cache);
}

/* Returns why it ended. */
static const char *serve(Proxy *proxy)
{
    for (;;) {
        if (program_was_replaced(&proxy->program))
            return "qshield was installed anew or removed";
        Moment due = server_advance(proxy->server);
        if (server_is_leaving(proxy->server))
            return "it was asked to";
        if (proxy->was_signalled)
            return "it got a signal";
        if (proxy->home.is_lost)
            return "its socket or lock was removed";
        Moment idle = idle_at(proxy);
        if (idle < clock_now())
            return "it is idle";
        loop_wait(&proxy->loop, earlier_of(earlier_of(due, idle), usage_tick(proxy->setup.usage)));
    }
}

static bool serve_on(Proxy *proxy, int socket_fd)
{
    const char *const *environment = (const char *const *)environ;
    const Runtime *runtime = proxy->setup.runtime;
    size_t descriptor_limit = raise_descriptor_limit();
    proxy->setup.settings = settings_open(environment);
    proxy->setup.environment = proxy->mode == PROXY_FOREGROUND ? environment : NULL;
    proxy->setup.usage = usage_open(runtime->path);
    home_watch(&proxy->home, &proxy->loop, runtime);
    program_watch(&proxy->program);
    proxy->cache = cache_open(&proxy->setup);
    if (loop_watch(&proxy->loop, cache_descriptor(proxy->cache), EPOLLIN, NULL))
        proxy->server =
            server_open(&(ServerSetup){&proxy->loop, proxy->cache, runtime, socket_fd, descriptor_limit});
    bool has_served = proxy->server;
    if (has_served)
        log_line("leaving: %s", serve(proxy));
    home_leave(&proxy->home);
    server_close(proxy->server);
    cache_close(proxy->cache);
    usage_close(proxy->setup.usage);
    settings_close(proxy->setup.settings);
    return has_served;
}

bool proxy_run(const Runtime *runtime, int socket_fd, ProxyMode mode)
{
    umask(077);
    /* So that what a large refresh has freed goes back to the system. */
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, 256 * KIB);
    mallopt(M_TRIM_THRESHOLD, 512 * KIB);
    char *log_path = formatted("%s/" RUNTIME_LOG, runtime->path);
    log_open(log_path, mode == PROXY_FOREGROUND);
    free(log_path);
    log_line("qshield " QSHIELD_VERSION " is serving in %s, as process %d", runtime->path, (int)getpid());

    Proxy proxy = {.mode = mode, .setup.runtime = runtime, .signal_fd = -1};
    bool is_ready = loop_open(&proxy.loop) && watch_signals(&proxy);
    if (!is_ready)
        log_line("cannot set up the event loop: %s", strerror(errno));
    bool has_served = is_ready && serve_on(&proxy, socket_fd);
    if (proxy.signal_fd >= 0)
        close(proxy.signal_fd);
    loop_close(&proxy.loop);
    log_close();
    return has_served;
}
