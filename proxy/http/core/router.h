/* Finds a request's route in a table. */
#ifndef QSHIELD_HTTP_ROUTER_H
#define QSHIELD_HTTP_ROUTER_H

#include "proxy/http/core/exchange.h"

/* Sets the exchange's route and operand, or refuses the request. `routes` ends with NULL. */
void route_request(const Route *const *routes, Exchange *exchange, const char *method, const char *path);

#endif
