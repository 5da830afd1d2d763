/* Every route. Those under /cli are the qshield command's own, and may change with any version. */
#ifndef QSHIELD_HTTP_ROUTES_H
#define QSHIELD_HTTP_ROUTES_H

#include "proxy/http/core/exchange.h"

extern const Route SHIM_ROUTE;
/* proxy_routes.c */
extern const Route PING_ROUTE, STOP_ROUTE, STATUS_ROUTE, ACTIVITY_ROUTE, REFRESH_ROUTE, DASHBOARD_ROUTE;
/* job_routes.c */
extern const Route JOB_ROUTE, JOBS_ROUTE, CLI_JOBS_ROUTE, SUMMARY_ROUTE;
extern const Route EVENTS_ROUTE, METRICS_ROUTE, WAIT_ROUTE;

/* Sets the exchange's operand. If there is no such route, gives NULL and refuses the request. */
const Route *route_for(Exchange *exchange, const char *method, const char *path);
void reply_with_page(Exchange *exchange, unsigned status);

#endif
