#include "proxy/http/core/exchange.h"

#include "common/files.h"
#include "common/limits.h"
#include "proxy/http/core/json_text.h"
#include "proxy/http/core/library.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define PROBLEM_TYPE "application/problem+json"

/* A reply is held until its reader has taken it. Large ones share this much memory, and then the disk. */
#define LARGE_REPLY (64 * KIB)
#define REPLY_MEMORY (8 * MIB)
#define REPLY_DISK (512 * MIB)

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

static void add_browser_headers(Exchange *exchange)
{
    exchange_add_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    exchange_add_header(exchange, "X-Content-Type-Options", "nosniff");
    if (!exchange->allowed_origin)
        return;
    exchange_add_header(exchange, "Access-Control-Allow-Origin", exchange->allowed_origin);
    exchange_add_header(exchange, "Access-Control-Expose-Headers", "ETag, Retry-After");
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
        add_browser_headers(exchange);
    exchange_wake(exchange);
}

static void reply_from_memory(Exchange *exchange, unsigned status, const char *type, Buffer *body)
{
    exchange->reply_memory = body->size;
    exchange->context->reply_memory += body->size;
    exchange_respond(exchange, status, type,
                     MHD_create_response_from_buffer(body->size, body->data, MHD_RESPMEM_MUST_FREE));
    *body = (Buffer){0};
}

static bool reply_from_disk(Exchange *exchange, unsigned status, const char *type, Bytes body)
{
    HttpContext *context = exchange->context;
    if (context->reply_disk + body.size > REPLY_DISK)
        return false;
    int fd = openat(context->directory_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    if (!write_all(fd, body)) {
        close(fd);
        return false;
    }
    exchange->reply_disk = body.size;
    context->reply_disk += body.size;
    exchange_respond(exchange, status, type, MHD_create_response_from_fd(body.size, fd));
    return true;
}

static void describe_problem(Buffer *json, unsigned status, const char *parameter, const char *detail)
{
    buffer_printf(json, "{\"title\":\"%s\",\"status\":%u,\"detail\":", MHD_get_reason_phrase_for(status),
                  status);
    add_json_string(json, bytes_of(detail));
    if (parameter) {
        buffer_add_text(json, ",\"parameter\":");
        add_json_string(json, bytes_of(parameter));
    }
    buffer_add_text(json, "}\n");
}

static void refuse_for_lack_of_room(Exchange *exchange)
{
    Buffer body = {0};
    describe_problem(&body, MHD_HTTP_SERVICE_UNAVAILABLE, NULL,
                     "Too many large answers are waiting to be read. Try again.");
    reply_from_memory(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, PROBLEM_TYPE, &body);
    exchange_add_retry_after(exchange, 0);
}

void exchange_reply(Exchange *exchange, unsigned status, const char *type, Buffer *body)
{
    if (body->size <= LARGE_REPLY || exchange->context->reply_memory < REPLY_MEMORY)
        reply_from_memory(exchange, status, type, body);
    else if (!reply_from_disk(exchange, status, type, buffer_bytes(body)))
        refuse_for_lack_of_room(exchange);
    buffer_release(body);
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
    describe_problem(&body, status, parameter, detail);
    exchange_reply(exchange, status, PROBLEM_TYPE, &body);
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
    loop_watch(exchange->context->loop, socket_of(exchange), EPOLLRDHUP, &exchange->hang_up);
}

void exchange_wake(Exchange *exchange)
{
    if (!exchange->is_asleep)
        return;
    exchange->is_asleep = false;
    exchange->context->has_woken = true;
    loop_unwatch(exchange->context->loop, socket_of(exchange));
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
    if (!exchange->context->ending)
        exchange->context->ending = exchange;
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

void exchange_free(Exchange *exchange)
{
    HttpContext *context = exchange->context;
    if (exchange->state && exchange->route->release)
        exchange->route->release(exchange);
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    context->reply_memory -= exchange->reply_memory;
    context->reply_disk -= exchange->reply_disk;
    context->is_leaving |= context->ending == exchange;
    waiter_leave(&exchange->waiter);
    list_leave(&exchange->link);
    buffer_release(&exchange->body);
    free(exchange->operand);
    free(exchange->state);
    free(exchange);
}
