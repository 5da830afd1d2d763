/* Who gets past the door of a user's loopback port. */
#ifndef QSHIELD_HTTP_PORT_ACCESS_H
#define QSHIELD_HTTP_PORT_ACCESS_H

#include "proxy/http/core/exchange.h"

/* An Access's `check_request`. */
void check_port_request(void *unused, Exchange *exchange, const char *method, const char *path);

#endif
