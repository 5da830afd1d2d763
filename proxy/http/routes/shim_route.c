/* The route on which shims ask. common/wire.h has its format. */
#include "proxy/cache/caller.h"
#include "proxy/http/core/library.h"
#include "proxy/http/routes/routes.h"

static Caller **caller_of(const Exchange *exchange)
{
    return (Caller **)exchange->state;
}

static void send_reply(void *exchange, const Reply *reply)
{
    Buffer body = {0};
    wire_encode_reply(reply, &body);
    exchange_reply(exchange, MHD_HTTP_OK, NULL, &body);
}

static void answer_shim(Exchange *exchange)
{
    if (*caller_of(exchange))
        return;
    /* The shim then starts a proxy of its own version. */
    if (wire_is_from_newer_shim(buffer_bytes(&exchange->body))) {
        exchange_end_proxy(exchange);
        send_reply(exchange, &(Reply){.action = ACTION_RETRY});
        return;
    }
    *caller_of(exchange) =
        caller_open(exchange->cache, &exchange->body, (Asker){exchange->peer, send_reply, exchange});
    if (!*caller_of(exchange))
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST, NULL, "The body is not a shim's request.");
}

static void release_caller(Exchange *exchange)
{
    if (*caller_of(exchange))
        caller_release(*caller_of(exchange));
}

const Route SHIM_ROUTE = {"POST",
                          WIRE_ROUTE,
                          .is_private = true,
                          .state_size = sizeof(Caller *),
                          .handle = answer_shim,
                          .release = release_caller};
