/* The loopback port. It gets a new token each time it opens, as whoever had it before may have seen the old.
 */
#ifndef QSHIELD_HTTP_PORT_H
#define QSHIELD_HTTP_PORT_H

#include "proxy/http/core/access.h"
#include "proxy/http/core/listener.h"

#include <netinet/in.h>

/* {0} is a closed one. */
typedef struct {
    Listener listener;
    Secret token;
    char address[sizeof "[]:65535" + INET6_ADDRSTRLEN];
} Port;

/* `address` is spelled as the setting `listen`. A port that is open elsewhere moves, unless any will do. */
bool port_open(Server *server, const char *address, Buffer *problem);
void port_close(Server *server);

/* Whether the request may go on to its route. If not, it has its reply. */
bool port_admits(Exchange *exchange, const char *method, const char *path);
/* Those that every reply on the port has. */
void port_add_headers(Exchange *exchange);

#endif
