/* The server's state, for the files of this folder. */
#ifndef QSHIELD_HTTP_SERVER_STATE_H
#define QSHIELD_HTTP_SERVER_STATE_H

#include "proxy/cache/job_sources.h"
#include "proxy/http/core/activity.h"
#include "proxy/http/core/listener.h"
#include "proxy/http/core/port.h"

struct Server {
    ServerSetup setup;
    Listener socket;
    Port port;
    /* REST's: of the environment that started the proxy, or of the latest `qshield dashboard`. */
    JobSources *job_sources;
    Activity activity;
    Exchange *ending; /* the proxy leaves after this one */
    bool is_leaving;
    bool has_woken; /* some connection, since the listeners last ran */
};

#endif
