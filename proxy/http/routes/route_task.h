/*
 * A route's work that is too long for the event loop. It is the start of an allocated struct that the worker
 * has to itself until `is_done`, and that outlives the exchange if the client hangs up.
 */
#ifndef QSHIELD_HTTP_ROUTE_TASK_H
#define QSHIELD_HTTP_ROUTE_TASK_H

#include "proxy/cache/cache.h"
#include "proxy/http/core/exchange.h"

typedef struct RouteTask RouteTask;
struct RouteTask {
    StoreAccess access;
    void (*work)(RouteTask *task, Store *store);
    void (*release)(RouteTask *task); /* what the struct holds; may be NULL */

    bool is_running;
    bool is_done;
    bool has_failed;
    Exchange *exchange;
};

/* Wakes the exchange when it is done. */
void route_task_start(RouteTask *task, Exchange *exchange);
/* Frees it, now or once it is done. It may be NULL. */
void route_task_drop(RouteTask *task);

#endif
