/* The service's two listeners: the socket that every user may open, and the port behind tokens. */
#ifndef QSHIELD_SERVICE_DOORS_H
#define QSHIELD_SERVICE_DOORS_H

#include "proxy/http/server.h"
#include "proxy/site/service/service_state.h"

typedef struct {
    int socket_fd;
    int port_fd; /* -1 for none */
    Buffer tls_key;
    Buffer tls_certificate;
} Doors;

/* Replaces any socket of that name, so hold the service's lock. */
bool doors_open(Doors *doors, Service *service, Buffer *problem);
/* The server takes over the descriptors, and borrows the rest. */
Guests doors_guests(const Doors *doors, Service *service, size_t descriptor_limit);
void doors_release(Doors *doors);

#endif
