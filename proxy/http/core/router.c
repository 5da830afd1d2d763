#include "proxy/http/core/router.h"

#include "proxy/http/core/library.h"

#include <string.h>

static bool path_matches(const char *pattern, Bytes path, Bytes *operand)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return bytes_is(path, pattern);
    Bytes start = {pattern, (size_t)(star - pattern)};
    Bytes rest = bytes_after(path, start.size);
    size_t end = strlen(star + 1);
    if (!bytes_equal(bytes_head(path, start.size), start) || rest.size <= end || !bytes_ends(rest, star + 1))
        return false;
    *operand = bytes_head(rest, rest.size - end);
    return true;
}

void route_request(const Route *const *routes, Exchange *exchange, const char *method, const char *path)
{
    Bytes operand = {0};
    while (*routes && (((*routes)->is_private && exchange->is_over_tcp) ||
                       !path_matches((*routes)->path, bytes_of(path), &operand)))
        routes++;
    const Route *route = *routes;
    if (!route) {
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, NULL,
                        "There is no %.64s; /v1/openapi.json lists the routes.", path);
        return;
    }
    bool is_get = strcmp(route->method, MHD_HTTP_METHOD_GET) == 0;
    if (strcmp(method, route->method) == 0 || (is_get && strcmp(method, MHD_HTTP_METHOD_HEAD) == 0)) {
        exchange->route = route;
        exchange->operand = bytes_copy(operand);
        return;
    }
    exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, "%.64s takes %s, not %.16s.", path,
                    route->method, method);
    exchange_add_header(exchange, MHD_HTTP_HEADER_ALLOW, is_get ? "GET, HEAD" : route->method);
}
