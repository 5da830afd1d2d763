#include "proxy/http/core/port.h"

#include "common/limits.h"
#include "common/log.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/routes.h"
#include "proxy/settings/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Browsers send every cookie of localhost, whatever the port. */
static const ListenerLimits LIMITS = {
    .is_tcp = true, .connections = 128, .idle_seconds = 10, .header_bytes = 32 * KIB};

static void spell_address(const struct sockaddr_storage *address, char *text, size_t size)
{
    char host[INET6_ADDRSTRLEN] = "";
    char port[sizeof "65535"] = "";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, size, address->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

/* Fills in the port that it got. -1 on failure, and errno says why. */
static int listen_on(struct sockaddr_storage *address)
{
    int fd = socket(address->ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    socklen_t size = sizeof *address;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)address, &size) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool publish_token(const Server *server, Buffer *problem)
{
    const Runtime *runtime = server->setup.runtime;
    if (!token_save(runtime->fd, &server->port.token))
        buffer_printf(problem, "cannot write %s/%s: %s", runtime->path, RUNTIME_TOKEN, strerror(errno));
    return !problem->size;
}

static bool start_listener(Server *server, int fd, Buffer *problem)
{
    server->port.token = secret_new();
    if (publish_token(server, problem) && !listener_open(&server->port.listener, server, fd, LIMITS))
        buffer_printf(problem, "cannot listen on %s: libmicrohttpd did not start", server->port.address);
    if (!problem->size)
        log_line("listening on %s", server->port.address);
    if (!server->port.listener.daemon)
        close(fd);
    return !problem->size;
}

bool port_open(Server *server, const char *address, Buffer *problem)
{
    Port *port = &server->port;
    struct sockaddr_storage place;
    if (!listen_address_parse(address, &place)) {
        buffer_printf(problem, "cannot listen on %.64s: that is not a port on loopback", address);
        return false;
    }
    char wanted[sizeof port->address];
    spell_address(&place, wanted, sizeof wanted);
    /* A cleaner of /tmp may have taken the token's file since. */
    if (port->listener.daemon && (bytes_ends(bytes_of(wanted), ":0") || strcmp(wanted, port->address) == 0))
        return publish_token(server, problem);
    int fd = listen_on(&place);
    if (fd < 0) {
        buffer_printf(problem, "cannot listen on %s: %s", wanted, strerror(errno));
        return false;
    }
    port_close(server);
    spell_address(&place, port->address, sizeof port->address);
    return start_listener(server, fd, problem);
}

void port_close(Server *server)
{
    if (server->port.listener.daemon)
        unlinkat(server->setup.runtime->fd, RUNTIME_TOKEN, 0);
    listener_close(&server->port.listener);
}

static void allow_listed_origin(Exchange *exchange)
{
    const char *origin = exchange_header(exchange, "Origin");
    if (!origin)
        return;
    Settings settings;
    job_sources_settings(exchange->server->job_sources, &settings);
    if (origin_is_listed(settings.cors_origins, origin))
        exchange->allowed_origin = origin;
}

/* A browser sends no token with this question. */
static void answer_preflight(Exchange *exchange)
{
    exchange_reply(exchange, MHD_HTTP_NO_CONTENT, NULL, &(Buffer){0});
    exchange_add_header(exchange, "Access-Control-Allow-Methods", "GET, HEAD, POST");
    exchange_add_header(exchange, "Access-Control-Allow-Headers",
                        "Authorization, Content-Type, If-None-Match, Last-Event-ID");
    exchange_add_header(exchange, "Access-Control-Max-Age", "600");
}

/* Nor does it send one when it opens an address, so it gets the page, which holds no data, as the refusal. */
static void ask_for_token(Exchange *exchange, const char *path)
{
    const char *accepted = exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT);
    if (strcmp(path, "/") == 0 && accepted && strstr(accepted, "text/html"))
        reply_with_page(exchange, MHD_HTTP_UNAUTHORIZED);
    else
        exchange_refuse(
            exchange, MHD_HTTP_UNAUTHORIZED, NULL,
            "Send the header \"Authorization: Bearer TOKEN\". `qshield dashboard` shows the token.");
    exchange_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
}

bool port_admits(Exchange *exchange, const char *method, const char *path)
{
    allow_listed_origin(exchange);
    const char *authorization = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!host_is_loopback(exchange_header(exchange, MHD_HTTP_HEADER_HOST)))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, NULL,
                        "The Host header must be localhost or a loopback address.");
    else if (exchange->allowed_origin && strcmp(method, MHD_HTTP_METHOD_OPTIONS) == 0)
        answer_preflight(exchange);
    else if (!token_is_presented(&exchange->server->port.token, authorization))
        ask_for_token(exchange, path);
    return !exchange->response;
}

void port_add_headers(Exchange *exchange)
{
    exchange_add_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    if (!exchange->allowed_origin)
        return;
    exchange_add_header(exchange, "Access-Control-Allow-Origin", exchange->allowed_origin);
    exchange_add_header(exchange, "Access-Control-Expose-Headers", "ETag, Retry-After");
}
