#include "proxy/http/core/listener.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/routes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/* No public route reads a body, but a client may send an empty object. */
#define PUBLIC_BODY_BYTES KIB
/* Of the bodies being read. More wait in the kernel, as a refused shim would run the real command. */
#define ARRIVING_BYTES (16 * LIMIT_REQUEST_BYTES)

static size_t body_limit(const Exchange *exchange)
{
    return exchange->route && exchange->route->is_private ? LIMIT_REQUEST_BYTES : PUBLIC_BODY_BYTES;
}

/* A connection's context is its peer's pid plus one, or NULL if that is another user. */
static void check_peer(void *listener, struct MHD_Connection *connection, void **context,
                       enum MHD_ConnectionNotificationCode code)
{
    if (code != MHD_CONNECTION_NOTIFY_STARTED || ((Listener *)listener)->is_tcp)
        return;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool is_ours = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
    *context = is_ours ? (void *)((uintptr_t)peer.pid + 1) : NULL;
    if (!is_ours)
        shutdown(fd, SHUT_RDWR);
}

static bool refuse_parameter(void *exchange, const char *name, Bytes value)
{
    (void)value;
    exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, name, "%.64s is not a parameter; this route has none",
                    name);
    return false;
}

static void check_request(Exchange *exchange, const char *method, const char *path)
{
    if (exchange->is_over_tcp && !port_admits(exchange, method, path))
        return;
    exchange->route = route_for(exchange, method, path);
    if (!exchange->route)
        return;
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    exchange->announced = length ? strtoull(length, NULL, 10) : 0;
    if (exchange->announced > body_limit(exchange))
        exchange_refuse(exchange, 413, NULL, "The request's body is longer than %zu bytes.",
                        body_limit(exchange));
    else if (!exchange->route->takes_query)
        exchange_each_parameter(exchange, refuse_parameter, exchange);
}

static void admit_bodies(Listener *listener)
{
    while (listener->unread.first) {
        Exchange *exchange = OWNER_OF(listener->unread.first, Exchange, turn);
        if (listener->arriving + exchange->announced > ARRIVING_BYTES)
            return;
        list_leave(&exchange->turn);
        listener->arriving += exchange->announced;
        exchange->is_arriving = true;
        exchange_wake(exchange);
    }
}

static void end_arrival(Listener *listener, Exchange *exchange)
{
    list_leave(&exchange->turn);
    listener->arriving -= exchange->is_arriving ? exchange->announced : 0;
    exchange->is_arriving = false;
    admit_bodies(listener);
}

/* NULL for another user. */
static Exchange *begin_exchange(Listener *listener, struct MHD_Connection *connection, const char *method,
                                const char *path)
{
    uintptr_t peer =
        (uintptr_t)MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!peer && !listener->is_tcp)
        return NULL;
    Exchange *exchange = allocate(sizeof *exchange);
    exchange->server = listener->server;
    exchange->cache = listener->server->setup.cache;
    exchange->arrived = clock_now();
    exchange->peer = peer ? (pid_t)(peer - 1) : 0;
    exchange->connection = connection;
    exchange->is_over_tcp = listener->is_tcp;
    list_append(&listener->exchanges, &exchange->link);
    activity_advance(&listener->server->activity, cache_stats(exchange->cache), exchange->arrived);
    check_request(exchange, method, path);
    if (!exchange->route || exchange->response)
        return exchange;
    exchange->state = allocate(exchange->route->state_size + 1);
    if (exchange->announced) {
        list_append(&listener->unread, &exchange->turn);
        admit_bodies(listener);
    }
    return exchange;
}

static void end_exchange(void *listener, struct MHD_Connection *connection, void **context,
                         enum MHD_RequestTerminationCode code)
{
    (void)connection, (void)code;
    Exchange *exchange = *context;
    *context = NULL;
    if (!exchange)
        return;
    end_arrival(listener, exchange);
    if (exchange->state && exchange->route->release)
        exchange->route->release(exchange);
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    exchange->server->is_leaving |= exchange->server->ending == exchange;
    waiter_leave(&exchange->waiter);
    list_leave(&exchange->link);
    buffer_release(&exchange->body);
    free(exchange->state);
    free(exchange);
}

static MhdResult send_reply(Exchange *exchange)
{
    exchange->is_queued = true;
    return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}

/* The library calls this for the headers, for each part of the body, at its end, and after each sleep. */
static MhdResult serve(void *listener, struct MHD_Connection *connection, const char *path,
                       const char *method, const char *version, const char *upload, size_t *upload_size,
                       void **context)
{
    (void)version;
    Exchange *exchange = *context;
    if (!exchange) {
        exchange = *context = begin_exchange(listener, connection, method, path);
        /* A refusal at this point also ends the connection, so its body is never read. */
        return !exchange ? MHD_NO : exchange->response ? send_reply(exchange) : MHD_YES;
    }
    if (exchange->is_dropped || exchange->body.size + *upload_size > body_limit(exchange))
        return MHD_NO;
    if (*upload_size && exchange->announced && !exchange->is_arriving) {
        exchange_sleep(exchange);
        return MHD_YES;
    }
    if (*upload_size || exchange->is_queued) {
        buffer_add(&exchange->body, (Bytes){upload, *upload_size});
        *upload_size = 0;
        return MHD_YES;
    }
    end_arrival(listener, exchange);
    if (!exchange->response)
        exchange->route->handle(exchange);
    if (exchange->response)
        return send_reply(exchange);
    exchange_sleep(exchange);
    return MHD_YES;
}

/* A NUL would cut the text short and so select other jobs; left as it is, it matches none. */
static size_t unescape(void *unused, struct MHD_Connection *connection, char *text)
{
    (void)unused, (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static int epoll_of(const Listener *listener)
{
    return MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_EPOLL_FD)->listen_fd;
}

bool listener_open(Listener *listener, Server *server, int fd, ListenerLimits limits)
{
    *listener = (Listener){.server = server, .is_tcp = limits.is_tcp};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, limits.connections, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, limits.idle_seconds, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)limits.header_bytes, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)check_peer, listener},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_exchange, listener},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)unescape, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    listener->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, serve,
                                        listener, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return listener->daemon && loop_watch(server->setup.loop, epoll_of(listener), EPOLLIN, NULL);
}

Moment listener_run(Listener *listener)
{
    if (!listener->daemon)
        return MOMENT_NEVER_DUE;
    MHD_run(listener->daemon);
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if (MHD_get_timeout(listener->daemon, &milliseconds) != MHD_YES)
        return MOMENT_NEVER_DUE;
    return clock_now() + (Duration)milliseconds * MILLISECOND;
}

void listener_close(Listener *listener)
{
    if (!listener->daemon)
        return;
    /* The library cannot stop with a connection asleep. */
    for (ListLink *link = listener->exchanges.first; link; link = link->next) {
        Exchange *exchange = OWNER_OF(link, Exchange, link);
        exchange->is_dropped = true;
        exchange_wake(exchange);
    }
    loop_unwatch(listener->server->setup.loop, epoll_of(listener));
    MHD_stop_daemon(listener->daemon);
    listener->daemon = NULL;
}
