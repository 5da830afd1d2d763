/* Reaches the user's proxy, starting it if need be. The shim and the qshield command share this. */
#ifndef QSHIELD_SHIMS_CLIENT_H
#define QSHIELD_SHIMS_CLIENT_H

#include "common/buffer.h"
#include "common/runtime.h"

typedef enum {
    CONTACT_MADE,
    CONTACT_NO_PROXY, /* none runs, and none could or should be started */
    CONTACT_LOST,     /* it went away before it had answered */
    CONTACT_STUCK,    /* it is stopped, or answers nothing at all */
} Contact;

typedef enum { IF_RUNNING, START_IF_NEEDED } Starting;

typedef struct {
    const char *method;
    const char *target;
    Bytes body;
} HttpRequest;

typedef struct {
    int status;
    Bytes body; /* inside `raw` */
    Buffer raw;
    pid_t starter; /* the process that opened the socket, which tells one proxy from the next */
    bool was_read; /* the proxy took in the request */
} HttpResponse;

/* Waits for as long as the proxy is alive and well. Release `response->raw` in every case. */
Contact client_exchange(const Runtime *runtime, Starting starting, const HttpRequest *request,
                        HttpResponse *response);

#endif
