#include "proxy/http/server.h"

#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"
#include "proxy/http/core/server_state.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    /* Generous, as a shim may be slow to send its request while thousands start at once. */
    SOCKET_IDLE_SECONDS = 60,
    /* For the store, real commands and the port. */
    SPARE_DESCRIPTORS = 512,
};

static void open_configured_port(Server *server)
{
    Settings settings;
    job_sources_settings(server->job_sources, &settings);
    Buffer problem = {0};
    if (settings.listen[0] && !port_open(server, settings.listen, &problem))
        log_line("%s", buffer_text(&problem));
    buffer_release(&problem);
}

Server *server_open(const ServerSetup *setup)
{
    Server *server = allocate(sizeof *server);
    server->setup = *setup;
    server->job_sources = job_sources_open(setup->cache, (const char *const *)environ);
    size_t limit = setup->descriptor_limit;
    size_t usable = limit - (limit / 4 < SPARE_DESCRIPTORS ? limit / 4 : SPARE_DESCRIPTORS);
    ListenerLimits limits = {.connections = usable < LIMIT_WAITING_CALLERS ? usable : LIMIT_WAITING_CALLERS,
                             .idle_seconds = SOCKET_IDLE_SECONDS,
                             .header_bytes = 8 * KIB};
    if (!listener_open(&server->socket, server, setup->socket_fd, limits)) {
        log_line("cannot serve HTTP on the socket in %s: libmicrohttpd did not start", setup->runtime->path);
        server_close(server);
        return NULL;
    }
    open_configured_port(server);
    return server;
}

Moment server_advance(Server *server)
{
    server->has_woken = false;
    Moment due = listener_run(&server->socket);
    due = earlier_of(due, listener_run(&server->port.listener));
    due = earlier_of(due, cache_advance(server->setup.cache));
    return server->has_woken ? clock_now() : due;
}

/* Another user can connect to the port, and must not keep the proxy alive by that. */
bool server_is_busy(const Server *server)
{
    for (const ListLink *link = server->port.listener.exchanges.first; link; link = link->next)
        if (OWNER_OF(link, Exchange, link)->route)
            return true;
    return server->socket.exchanges.count > 0;
}

bool server_is_leaving(const Server *server)
{
    return server->is_leaving;
}

void server_close(Server *server)
{
    if (!server)
        return;
    port_close(server);
    listener_close(&server->socket);
    job_sources_release(server->job_sources);
    free(server);
}
