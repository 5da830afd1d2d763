/* One libmicrohttpd daemon: it reads requests, checks who sent them, and hands them to their routes. */
#ifndef QSHIELD_HTTP_LISTENER_H
#define QSHIELD_HTTP_LISTENER_H

#include "proxy/http/core/exchange.h"

/* Who may use a listener. Each function is optional. */
typedef struct {
    /* Asked for each connection to a Unix socket. Without it, only this process's own user gets in. */
    bool (*admit_user)(void *context, uid_t user);
    void (*release_user)(void *context, uid_t user); /* an admitted connection has ended */
    /* Sees each request before its route does, and keeps it from there by replying. */
    void (*check_request)(void *context, Exchange *exchange, const char *method, const char *path);
    void *context;
} Access;

/* The listener borrows the pointers. */
typedef struct {
    HttpContext *context;
    const Route *const *routes; /* ends with NULL; the first that has the path counts */
    Access access;
    bool is_tcp;
    const char *tls_certificate; /* both in PEM, or NULL for plain HTTP */
    const char *tls_key;
    unsigned connections;
    unsigned connections_per_address; /* 0 for no limit */
    unsigned idle_seconds;
    size_t header_bytes; /* the memory of one connection */
    size_t body_bytes;   /* of a request to a private route */
} ListenerSetup;

/* {0} is a closed one. It must not move while it is open. */
typedef struct {
    ListenerSetup setup;
    struct MHD_Daemon *daemon;
    List exchanges;
    List unread;     /* those whose bodies wait their turn */
    size_t arriving; /* the length of the bodies being read */
} Listener;

/* Takes over `fd`, a listening socket, if it succeeds. */
bool listener_open(Listener *listener, int fd, const ListenerSetup *setup);
/* Returns when to call it again at the latest. */
Moment listener_run(Listener *listener);
/* Whether a request that got past `check_request` is being answered or waits. */
bool listener_is_busy(const Listener *listener);
/* Has every request that waits look again. */
void listener_wake_all(Listener *listener);
void listener_close(Listener *listener);

#endif
