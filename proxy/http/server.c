#include "proxy/http/server.h"

#include "common/limits.h"
#include "common/log.h"
#include "common/memory.h"
#include "proxy/http/routes/port_access.h"
#include "proxy/http/routes/routes.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    /* Generous, as a shim may be slow to send its request while thousands start at once. */
    SOCKET_IDLE_SECONDS = 60,
    /* For the store, real commands and the port. */
    SPARE_DESCRIPTORS = 512,
    PORT_CONNECTIONS = 128,
    PORT_IDLE_SECONDS = 10,
};

/* What `qshield dashboard` chose goes before the setting, as it did when it ran. */
static void open_port_if_wanted(Server *server)
{
    if (port_reopen(&server->port))
        return;
    Settings settings;
    job_sources_settings(server->job_sources, &settings);
    Buffer problem = {0};
    if (settings.listen[0] && !port_open(&server->port, settings.listen, &problem))
        log_line("%s", buffer_text(&problem));
    buffer_release(&problem);
}

static bool open_socket(Server *server)
{
    size_t limit = server->setup.descriptor_limit;
    size_t usable = limit - (limit / 4 < SPARE_DESCRIPTORS ? limit / 4 : SPARE_DESCRIPTORS);
    ListenerSetup setup = {.context = &server->http,
                           .routes = ROUTES,
                           .connections = usable < LIMIT_WAITING_CALLERS ? usable : LIMIT_WAITING_CALLERS,
                           .idle_seconds = SOCKET_IDLE_SECONDS,
                           .header_bytes = 8 * KIB,
                           .body_bytes = LIMIT_REQUEST_BYTES};
    return listener_open(&server->socket, server->setup.socket_fd, &setup);
}

static ListenerSetup port_setup(Server *server)
{
    return (ListenerSetup){.context = &server->http,
                           .routes = ROUTES,
                           .access = {.check_request = check_port_request},
                           .is_tcp = true,
                           .connections = PORT_CONNECTIONS,
                           .idle_seconds = PORT_IDLE_SECONDS,
                           /* Browsers send every cookie of localhost, whatever the port. */
                           .header_bytes = 32 * KIB};
}

static Server *server_new(const ServerSetup *setup)
{
    Server *server = allocate(sizeof *server);
    server->setup = *setup;
    server->http = (HttpContext){
        .loop = setup->loop, .cache = setup->cache, .server = server, .directory_fd = setup->runtime->fd};
    server->port = (Port){.setup = port_setup(server), .runtime = setup->runtime};
    server->job_sources = job_sources_open(setup->cache, (const char *const *)environ);
    return server;
}

static Server *give_up(Server *server)
{
    log_line("cannot serve HTTP from %s: libmicrohttpd did not start", server->setup.runtime->path);
    server_close(server);
    return NULL;
}

Server *server_open(const ServerSetup *setup)
{
    Server *server = server_new(setup);
    if (!open_socket(server))
        return give_up(server);
    open_port_if_wanted(server);
    return server;
}

Server *server_open_for_guests(const ServerSetup *setup, Guests guests)
{
    Server *server = server_new(setup);
    server->guest_context = guests.context;
    guests.socket.context = guests.port.context = &server->http;
    bool is_open =
        listener_open(&server->socket, setup->socket_fd, &guests.socket) &&
        (guests.port_fd < 0 || listener_open(&server->port.listener, guests.port_fd, &guests.port));
    return is_open ? server : give_up(server);
}

Moment server_advance(Server *server)
{
    server->http.has_woken = false;
    activity_advance(&server->activity, cache_stats(server->setup.cache), clock_now());
    Moment due = listener_run(&server->socket);
    due = earlier_of(due, listener_run(&server->port.listener));
    due = earlier_of(due, cache_advance(server->setup.cache));
    return server->http.has_woken ? clock_now() : due;
}

/* Another user can connect to the port, and must not keep the proxy alive by that. */
bool server_is_busy(const Server *server)
{
    return server->socket.exchanges.count > 0 || listener_is_busy(&server->port.listener);
}

bool server_is_leaving(const Server *server)
{
    return server->http.is_leaving;
}

void server_close(Server *server)
{
    if (!server)
        return;
    port_close(&server->port);
    listener_close(&server->socket);
    job_sources_release(server->job_sources);
    free(server);
}
