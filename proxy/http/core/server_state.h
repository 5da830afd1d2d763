/* The server's state, as routes see it. */
#ifndef QSHIELD_HTTP_SERVER_STATE_H
#define QSHIELD_HTTP_SERVER_STATE_H

#include "proxy/cache/job_sources.h"
#include "proxy/http/core/activity.h"
#include "proxy/http/core/listener.h"
#include "proxy/http/core/port.h"

/* The server borrows the pointers. */
typedef struct {
    Loop *loop;
    Cache *cache;
    const Runtime *runtime;
    int socket_fd; /* listening; the server takes it over */
    size_t descriptor_limit;
} ServerSetup;

struct Server {
    ServerSetup setup;
    void *guest_context; /* that of its Guests, if it has any */
    HttpContext http;
    Listener socket;
    Port port;
    /* REST's: of the environment that started the proxy, or of the latest `qshield dashboard`. */
    JobSources *job_sources;
    Activity activity;
};

#endif
