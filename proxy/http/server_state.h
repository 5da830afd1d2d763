/* The server's state, for the files of this folder. */
#ifndef QSHIELD_HTTP_SERVER_STATE_H
#define QSHIELD_HTTP_SERVER_STATE_H

#include "proxy/cache/roster_viewpoint.h"
#include "proxy/http/activity.h"
#include "proxy/http/listener.h"
#include "proxy/http/port.h"

struct Server {
    ServerSetup setup;
    Listener socket;
    Port port;
    /* REST's: of the environment that started the proxy, or of the latest `qshield dashboard`. */
    Viewpoint *viewpoint;
    Activity activity;
    Exchange *ending; /* the proxy leaves after this one */
    bool is_leaving;
    bool has_woken; /* some connection, since the listeners last ran */
};

#endif
