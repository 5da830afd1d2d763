/* HTTP on the Unix socket, and on a loopback port if one is asked for. It runs on the event loop. */
#ifndef QSHIELD_HTTP_SERVER_H
#define QSHIELD_HTTP_SERVER_H

#include "common/loop.h"
#include "proxy/cache/cache.h"

typedef struct Server Server;

/* The server borrows the pointers. */
typedef struct {
    Loop *loop;
    Cache *cache;
    const Runtime *runtime;
    int socket_fd; /* listening; the server takes it over */
    size_t descriptor_limit;
} ServerSetup;

/* NULL if it cannot start, which it logs. */
Server *server_open(const ServerSetup *setup);
/*
 * Serves the connections that are ready, and advances the cache. Call it before each sleep; it returns when
 * to call it again at the latest.
 */
Moment server_advance(Server *server);
/* Whether a request is being answered or waits. */
bool server_is_busy(const Server *server);
/* Whether a route has asked the proxy to exit, and has had its reply. */
bool server_is_leaving(const Server *server);
/* Drops every connection. Call it before cache_close(). */
void server_close(Server *server);

#endif
