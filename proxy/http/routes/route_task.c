#include "proxy/http/routes/route_task.h"

#include <stdlib.h>

static void work(void *context, Store *store)
{
    RouteTask *task = context;
    task->work(task, store);
}

static void done(void *context, bool succeeded)
{
    RouteTask *task = context;
    task->is_running = false;
    task->is_done = true;
    task->has_failed = !succeeded;
    if (task->exchange)
        exchange_wake(task->exchange);
    else
        route_task_drop(task);
}

void route_task_start(RouteTask *task, Exchange *exchange)
{
    task->exchange = exchange;
    task->is_running = true;
    task->is_done = false;
    cache_offload(exchange->cache, (Offload){task->access, work, done, task});
}

void route_task_drop(RouteTask *task)
{
    if (!task)
        return;
    task->exchange = NULL;
    if (task->is_running)
        return;
    if (task->release)
        task->release(task);
    free(task);
}
