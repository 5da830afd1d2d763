/*
 * The loopback port. It gets a new token each time it opens, as whoever had it meanwhile may have seen the
 * old. An open page works the new one out from a key that stays with the address.
 */
#ifndef QSHIELD_HTTP_PORT_H
#define QSHIELD_HTTP_PORT_H

#include "proxy/http/core/access.h"
#include "proxy/http/core/listener.h"

#include <netinet/in.h>

#define RUNTIME_TOKEN "token"
#define RUNTIME_DASHBOARD "dashboard" /* the remembered address and its key */

enum { PORT_ADDRESS_SIZE = sizeof "[]:65535" + INET6_ADDRSTRLEN };

/* It starts closed, with only the first two filled in. */
typedef struct {
    ListenerSetup setup;
    const Runtime *runtime;

    Listener listener;
    char address[PORT_ADDRESS_SIZE];
    Secret key;
    Secret nonce; /* of this opening; no secret */
    Secret token; /* derived from those two */
} Port;

/* A listening socket; it fills in the port that it got. -1 on failure, and errno says why. */
int listen_on(struct sockaddr_storage *address);

/* `address` is spelled as the setting `listen`. A port that is open elsewhere moves, unless any will do. */
bool port_open(Port *port, const char *address, Buffer *problem);
void port_close(Port *port);

/* Saves the address and the key for later proxies. */
bool port_remember(const Port *port, Buffer *problem);
/* Opens the remembered address, if there is one, and logs a failure. Returns whether the port is open. */
bool port_reopen(Port *port);

#endif
