/* The proxy's life, from a claimed runtime directory to its exit. */
#ifndef QSHIELD_PROXY_H
#define QSHIELD_PROXY_H

#include "common/runtime.h"

typedef enum {
    PROXY_SPAWNED,    /* by a shim; it leaves when idle */
    PROXY_FOREGROUND, /* it stays, logs to stderr too, and its QSHIELD_ variables count for every call */
} ProxyMode;

/* Takes over the listening socket. False if it could not start, which it logs. */
bool proxy_run(const Runtime *runtime, int socket_fd, ProxyMode mode);

#endif
