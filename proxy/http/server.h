/* HTTP on the Unix socket, and on a loopback port if one is asked for. It runs on the event loop. */
#ifndef QSHIELD_HTTP_SERVER_H
#define QSHIELD_HTTP_SERVER_H

#include "proxy/http/core/server_state.h"

/* For a server that answers other users too. The server fills in each listener's `context`. */
typedef struct {
    ListenerSetup socket;
    ListenerSetup port;
    int port_fd;   /* listening, and taken over; -1 for none */
    void *context; /* for their routes */
} Guests;

/* Both give NULL if it cannot start, which they log. */
Server *server_open(const ServerSetup *setup);
Server *server_open_for_guests(const ServerSetup *setup, Guests guests);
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
