/* One libmicrohttpd daemon: it reads requests, checks who sent them, and hands them to their routes. */
#ifndef QSHIELD_HTTP_LISTENER_H
#define QSHIELD_HTTP_LISTENER_H

#include "proxy/http/core/exchange.h"

typedef struct {
    bool is_tcp;
    unsigned connections;
    unsigned idle_seconds;
    size_t header_bytes; /* the memory of one connection */
} ListenerLimits;

/* {0} is a closed one. It must not move while it is open. */
typedef struct {
    Server *server;
    struct MHD_Daemon *daemon;
    bool is_tcp;
    List exchanges;
    List unread;     /* those whose bodies wait their turn */
    size_t arriving; /* the length of the bodies being read */
} Listener;

/* Takes over `fd`, a listening socket, if it succeeds. */
bool listener_open(Listener *listener, Server *server, int fd, ListenerLimits limits);
/* Returns when to call it again at the latest. */
Moment listener_run(Listener *listener);
void listener_close(Listener *listener);

#endif
