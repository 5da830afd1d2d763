#include "proxy/proxy.h"

#include "common/log.h"
#include "common/version.h"
#include "proxy/daemon.h"
#include "proxy/home.h"
#include "proxy/http/server.h"

#include <sys/epoll.h>
#include <unistd.h>

typedef struct {
    ProxyMode mode;
    Daemon daemon;
    CacheSetup setup;
    Cache *cache;
    Server *server;
    HomeWatch home;
    ProgramWatch program;
} Proxy;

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
        if (proxy->daemon.was_signalled)
            return "it got a signal";
        if (proxy->home.is_lost)
            return "its socket or lock was removed";
        Moment idle = idle_at(proxy);
        if (idle < clock_now())
            return "it is idle";
        loop_wait(&proxy->daemon.loop, earlier_of(earlier_of(due, idle), usage_tick(proxy->setup.usage)));
    }
}

static bool serve_on(Proxy *proxy, int socket_fd)
{
    const char *const *environment = (const char *const *)environ;
    const Runtime *runtime = proxy->setup.runtime;
    log_line("qshield " QSHIELD_VERSION " is serving in %s, as process %d", runtime->path, (int)getpid());
    size_t descriptor_limit = raise_descriptor_limit();
    proxy->setup.settings = settings_open(environment);
    proxy->setup.environment = proxy->mode == PROXY_FOREGROUND ? environment : NULL;
    proxy->setup.usage = usage_open(runtime->path);
    home_watch(&proxy->home, &proxy->daemon.loop, runtime);
    program_watch(&proxy->program);
    proxy->cache = cache_open(&proxy->setup);
    if (loop_watch(&proxy->daemon.loop, cache_descriptor(proxy->cache), EPOLLIN, NULL))
        proxy->server = server_open(
            &(ServerSetup){&proxy->daemon.loop, proxy->cache, runtime, socket_fd, descriptor_limit});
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
    Proxy proxy = {.mode = mode, .setup.runtime = runtime};
    bool has_served =
        daemon_begin(&proxy.daemon, runtime, mode == PROXY_FOREGROUND) && serve_on(&proxy, socket_fd);
    daemon_end(&proxy.daemon);
    return has_served;
}
