#include "proxy/http/core/exchange.h"

#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/job_json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

typedef struct {
    ParameterVisitor *visit;
    void *context;
} Visit;

static MhdResult visit_parameter(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    (void)kind;
    const Visit *visit = context;
    return !*name || visit->visit(visit->context, name, bytes_of(value ? value : "")) ? MHD_YES : MHD_NO;
}

void exchange_each_parameter(const Exchange *exchange, ParameterVisitor *visit, void *context)
{
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, visit_parameter,
                              &(Visit){visit, context});
}

void exchange_add_header(Exchange *exchange, const char *name, const char *value)
{
    MHD_add_response_header(exchange->response, name, value);
}

void exchange_respond(Exchange *exchange, unsigned status, const char *type, struct MHD_Response *response)
{
    if (!response)
        abort();
    exchange->response = response;
    exchange->status = status;
    if (type)
        exchange_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    if (exchange->is_over_tcp)
        port_add_headers(exchange);
    exchange_wake(exchange);
}

void exchange_reply(Exchange *exchange, unsigned status, const char *type, Buffer *body)
{
    exchange_respond(exchange, status, type,
                     MHD_create_response_from_buffer(body->size, body->data, MHD_RESPMEM_MUST_FREE));
    *body = (Buffer){0};
}

void exchange_reply_tagged(Exchange *exchange, const char *type, Buffer *body, uint64_t version)
{
    char tag[sizeof "W/\"0123456789abcdef\""];
    snprintf(tag, sizeof tag, "W/\"%016" PRIx64 "\"", version);
    const char *known = exchange_header(exchange, MHD_HTTP_HEADER_IF_NONE_MATCH);
    bool is_known = known && (strstr(known, tag + strlen("W/")) || strcmp(known, "*") == 0);
    /* The library leaves out the body of a 304, and gives its length as HTTP asks. */
    exchange_reply(exchange, is_known ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK, type, body);
    exchange_add_header(exchange, MHD_HTTP_HEADER_ETAG, tag);
}

void exchange_refuse(Exchange *exchange, unsigned status, const char *parameter, const char *format, ...)
{
    char detail[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    Buffer body = {0};
    buffer_printf(&body, "{\"title\":\"%s\",\"status\":%u,\"detail\":", MHD_get_reason_phrase_for(status),
                  status);
    add_json_string(&body, bytes_of(detail));
    if (parameter) {
        buffer_add_text(&body, ",\"parameter\":");
        add_json_string(&body, bytes_of(parameter));
    }
    buffer_add_text(&body, "}\n");
    exchange_reply(exchange, status, "application/problem+json", &body);
}

void exchange_add_retry_after(Exchange *exchange, Duration wait)
{
    char seconds[24];
    snprintf(seconds, sizeof seconds, "%" PRId64, later_of(wait, 0) / SECOND + 1);
    exchange_add_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, seconds);
}

static int socket_of(const Exchange *exchange)
{
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void notice_hang_up(LoopWatch *watch)
{
    Exchange *exchange = OWNER_OF(watch, Exchange, hang_up);
    exchange->is_dropped = true;
    exchange_wake(exchange);
}

/* The library does not watch a connection that sleeps. */
void exchange_sleep(Exchange *exchange)
{
    exchange->is_asleep = true;
    exchange->hang_up.ready = notice_hang_up;
    MHD_suspend_connection(exchange->connection);
    loop_watch(exchange->server->setup.loop, socket_of(exchange), EPOLLRDHUP, &exchange->hang_up);
}

void exchange_wake(Exchange *exchange)
{
    if (!exchange->is_asleep)
        return;
    exchange->is_asleep = false;
    exchange->server->has_woken = true;
    loop_unwatch(exchange->server->setup.loop, socket_of(exchange));
    MHD_resume_connection(exchange->connection);
}

static void end_wait(Waiter *waiter)
{
    exchange_wake(OWNER_OF(waiter, Exchange, waiter));
}

void exchange_wait(Exchange *exchange, WaitList *wait_list, Moment due)
{
    exchange->waiter.wake = end_wait;
    cache_wait(exchange->cache, &exchange->waiter, wait_list, due);
}

void exchange_end_proxy(Exchange *exchange)
{
    if (!exchange->server->ending)
        exchange->server->ending = exchange;
}

void exchange_reply_json(Exchange *exchange, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    Buffer body = {0};
    buffer_printf(&body, "%s\n", text ? text : "null");
    exchange_reply(exchange, MHD_HTTP_OK, JSON_TYPE, &body);
    free(text);
    json_decref(value);
}
