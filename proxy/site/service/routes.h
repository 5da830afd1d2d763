/* The routes that only the service has. */
#ifndef QSHIELD_SERVICE_ROUTES_H
#define QSHIELD_SERVICE_ROUTES_H

#include "proxy/http/core/exchange.h"

/* proxy_requests.c, on the socket */
extern const Route SITE_STATES_ROUTE, SITE_ANSWER_ROUTE, SITE_PING_ROUTE;
/* budget_route.c, on the socket */
extern const Route SITE_BUDGET_ROUTE;
/* status_routes.c; the first is on the socket */
extern const Route SITE_STATUS_ROUTE, SERVICE_ROUTE;
/* user_routes.c */
extern const Route USERS_ROUTE, USER_METRICS_ROUTE;

#endif
