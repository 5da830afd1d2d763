/* Every route. Those under /cli and /page are for qshield's own clients, and may change with any version. */
#ifndef QSHIELD_HTTP_ROUTES_H
#define QSHIELD_HTTP_ROUTES_H

#include "proxy/http/core/exchange.h"

extern const Route SHIM_ROUTE;
/* proxy_routes.c */
extern const Route PING_ROUTE, STOP_ROUTE, STATUS_ROUTE, ACTIVITY_ROUTE, REFRESH_ROUTE, DASHBOARD_ROUTE,
    PAGE_KEY_ROUTE;
/* job_routes.c */
extern const Route JOBS_ROUTE, CLI_JOBS_ROUTE, STEPS_ROUTE, CLI_STEPS_ROUTE, SUMMARY_ROUTE;
/* job_route.c */
extern const Route JOB_ROUTE, CLI_JOB_ROUTE;
extern const Route LOG_ROUTE, EVENTS_ROUTE, METRICS_ROUTE, WAIT_ROUTE;

/* page.c */
extern const Route PAGE_ROUTE, OPENAPI_ROUTE;

/* The proxy's; it ends with NULL. */
extern const Route *const ROUTES[];

#endif
