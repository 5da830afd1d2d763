#include "proxy/http/core/listener.h"

#include "common/limits.h"
#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/router.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/* No public route reads a body, but a client may send an empty object. */
#define PUBLIC_BODY_BYTES KIB
/* Of the bodies being read. More wait in the kernel, as a refused shim would run the real command. */
#define ARRIVING_BYTES (16 * LIMIT_REQUEST_BYTES)

enum {
    MOST_PARAMETERS = 32,
    /* What the library takes from a connection's memory for these. */
    PARAMETER_OVERHEAD = 64,
    REPLY_HEAD_BYTES = 512,
};

/* What is known of a connection before its request. */
typedef struct {
    struct ucred credentials;
    bool query_is_too_large;
} Peer;

static size_t body_limit(const Listener *listener, const Exchange *exchange)
{
    return exchange->route && exchange->route->is_private ? listener->setup.body_bytes : PUBLIC_BODY_BYTES;
}

/* NULL if it is not let in. */
static Peer *admit_peer(const ListenerSetup *setup, struct MHD_Connection *connection)
{
    const Access *access = &setup->access;
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct ucred credentials = {.uid = (uid_t)-1};
    if (!setup->is_tcp &&
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials}) != 0 ||
         !(access->admit_user ? access->admit_user(access->context, credentials.uid)
                              : credentials.uid == geteuid()))) {
        shutdown(fd, SHUT_RDWR);
        return NULL;
    }
    Peer *peer = allocate(sizeof *peer);
    peer->credentials = credentials;
    return peer;
}

static void track_connection(void *listener, struct MHD_Connection *connection, void **context,
                             enum MHD_ConnectionNotificationCode code)
{
    const ListenerSetup *setup = &((Listener *)listener)->setup;
    Peer *peer = *context;
    *context = code == MHD_CONNECTION_NOTIFY_STARTED ? admit_peer(setup, connection) : NULL;
    if (peer && setup->access.release_user)
        setup->access.release_user(setup->access.context, peer->credentials.uid);
    free(peer);
}

static Peer *peer_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/*
 * When the library runs out of room for a query's parameters, it sends no reply, or crashes. It calls this
 * first, on its own buffer, so such a query is cut off here and refused later.
 */
static void *measure_query(void *listener, char *target, struct MHD_Connection *connection)
{
    char *query = target ? strchr(target, '?') : NULL;
    size_t count = 0;
    for (const char *rest = query; rest; rest = strchr(rest + 1, '&'))
        count++;
    bool is_too_large =
        query && (count > MOST_PARAMETERS || strlen(target) + count * PARAMETER_OVERHEAD + REPLY_HEAD_BYTES >
                                                 ((Listener *)listener)->setup.header_bytes);
    if (is_too_large)
        query[1] = '\0';
    if (peer_of(connection))
        peer_of(connection)->query_is_too_large = is_too_large;
    return NULL;
}

static bool refuse_parameter(void *exchange, const char *name, Bytes value)
{
    (void)value;
    exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, name, "%.64s is not a parameter; this route has none",
                    name);
    return false;
}

static void check_request(const Listener *listener, Exchange *exchange, const char *method, const char *path)
{
    const Access *access = &listener->setup.access;
    if (peer_of(exchange->connection)->query_is_too_large)
        exchange_refuse(exchange, 414, NULL,
                        "The query has more than %d parameters, or does not fit in %zu KiB.", MOST_PARAMETERS,
                        listener->setup.header_bytes / KIB);
    else if (access->check_request)
        access->check_request(access->context, exchange, method, path);
    if (!exchange->response)
        route_request(listener->setup.routes, exchange, method, path);
    if (!exchange->route)
        return;
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    exchange->announced = length ? strtoull(length, NULL, 10) : 0;
    if (exchange->announced > body_limit(listener, exchange))
        exchange_refuse(exchange, 413, NULL, "The request's body is longer than %zu bytes.",
                        body_limit(listener, exchange));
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

/* NULL for a peer that was not let in. */
static Exchange *begin_exchange(Listener *listener, struct MHD_Connection *connection, const char *method,
                                const char *path)
{
    const Peer *peer = peer_of(connection);
    if (!peer)
        return NULL;
    HttpContext *context = listener->setup.context;
    Exchange *exchange = allocate(sizeof *exchange);
    *exchange = (Exchange){.server = context->server,
                           .cache = context->cache,
                           .arrived = clock_now(),
                           .peer = peer->credentials.pid,
                           .user = peer->credentials.uid,
                           .context = context,
                           .connection = connection,
                           .is_over_tcp = listener->setup.is_tcp};
    list_append(&listener->exchanges, &exchange->link);
    check_request(listener, exchange, method, path);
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
    exchange_free(exchange);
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
    if (exchange->is_dropped || exchange->body.size + *upload_size > body_limit(listener, exchange))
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

bool listener_open(Listener *listener, int fd, const ListenerSetup *setup)
{
    *listener = (Listener){.setup = *setup};
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, setup->connections, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, setup->connections_per_address, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, setup->idle_seconds, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)setup->header_bytes, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_connection, listener},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_exchange, listener},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)measure_query, listener},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)unescape, NULL},
        {setup->tls_key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)setup->tls_key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)setup->tls_certificate},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (setup->tls_key ? MHD_USE_TLS : 0);
    listener->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, serve, listener, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return listener->daemon && loop_watch(setup->context->loop, epoll_of(listener), EPOLLIN, NULL);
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

bool listener_is_busy(const Listener *listener)
{
    for (const ListLink *link = listener->exchanges.first; link; link = link->next)
        if (OWNER_OF(link, Exchange, link)->route)
            return true;
    return false;
}

void listener_wake_all(Listener *listener)
{
    for (ListLink *link = listener->exchanges.first; link; link = link->next)
        exchange_wake(OWNER_OF(link, Exchange, link));
}

void listener_close(Listener *listener)
{
    if (!listener->daemon)
        return;
    /* The library cannot stop with a connection asleep. */
    for (ListLink *link = listener->exchanges.first; link; link = link->next)
        OWNER_OF(link, Exchange, link)->is_dropped = true;
    listener_wake_all(listener);
    loop_unwatch(listener->setup.context->loop, epoll_of(listener));
    MHD_stop_daemon(listener->daemon);
    listener->daemon = NULL;
}
