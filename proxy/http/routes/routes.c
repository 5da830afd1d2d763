#include "proxy/http/routes/routes.h"

#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/page.h"

#include <string.h>

void reply_with_page(Exchange *exchange, unsigned status)
{
    Buffer html = {0};
    Buffer policy = {0};
    page_compose(&html, &policy);
    exchange_reply(exchange, status, "text/html; charset=utf-8", &html);
    exchange_add_header(exchange, "Content-Security-Policy", buffer_text(&policy));
    buffer_release(&policy);
}

static void show_page(Exchange *exchange)
{
    reply_with_page(exchange, MHD_HTTP_OK);
}

static void describe_api(Exchange *exchange)
{
    Buffer body = {0};
    buffer_add(&body, openapi_document());
    exchange_reply_tagged(exchange, JSON_TYPE, &body, bytes_hash(openapi_document(), 0));
}

static const Route PAGE_ROUTE = {"GET", "/", .takes_query = true, .handle = show_page};
static const Route OPENAPI_ROUTE = {"GET", "/v1/openapi.json", .handle = describe_api};

/* No two have the same path. */
static const Route *const ROUTES[] = {
    &SHIM_ROUTE,     &JOB_ROUTE,     &JOBS_ROUTE,     &SUMMARY_ROUTE,   &EVENTS_ROUTE, &STATUS_ROUTE,
    &ACTIVITY_ROUTE, &REFRESH_ROUTE, &METRICS_ROUTE,  &OPENAPI_ROUTE,   &PAGE_ROUTE,   &PING_ROUTE,
    &STOP_ROUTE,     &WAIT_ROUTE,    &CLI_JOBS_ROUTE, &DASHBOARD_ROUTE,
};

/* What follows the route's path, or NULL if this is not its path. */
static const char *operand_in(const char *path, const Route *route)
{
    size_t size = strcspn(route->path, "*");
    bool takes_operand = route->path[size];
    return strncmp(path, route->path, size) == 0 && takes_operand == (path[size] != '\0') ? path + size
                                                                                          : NULL;
}

const Route *route_for(Exchange *exchange, const char *method, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(ROUTES); i++) {
        const Route *route = ROUTES[i];
        exchange->operand = operand_in(path, route);
        if (!exchange->operand || (route->is_private && exchange->is_over_tcp))
            continue;
        bool is_get = strcmp(route->method, MHD_HTTP_METHOD_GET) == 0;
        if (strcmp(method, route->method) == 0 || (is_get && strcmp(method, MHD_HTTP_METHOD_HEAD) == 0))
            return route;
        exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, "%.64s takes %s, not %.16s.", path,
                        route->method, method);
        exchange_add_header(exchange, MHD_HTTP_HEADER_ALLOW, is_get ? "GET, HEAD" : route->method);
        return NULL;
    }
    exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL,
                    "There is no %.64s; /v1/openapi.json lists the routes.", path);
    return NULL;
}
