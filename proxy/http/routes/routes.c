#include "proxy/http/routes/routes.h"

/* clang-format off */
const Route *const ROUTES[] = {
    &SHIM_ROUTE,
    /* A log comes before its job, whose `*` would match its path too. */
    &LOG_ROUTE, &JOB_ROUTE, &JOBS_ROUTE, &STEPS_ROUTE, &SUMMARY_ROUTE, &EVENTS_ROUTE,
    /* The proxy itself. */
    &STATUS_ROUTE, &ACTIVITY_ROUTE, &REFRESH_ROUTE, &METRICS_ROUTE, &OPENAPI_ROUTE, &PAGE_ROUTE, &PAGE_KEY_ROUTE,
    /* The qshield command. */
    &PING_ROUTE, &STOP_ROUTE, &WAIT_ROUTE, &CLI_JOB_ROUTE, &CLI_JOBS_ROUTE, &CLI_STEPS_ROUTE, &DASHBOARD_ROUTE, NULL
};
/* clang-format on */
