/*
 * One request and its reply. A route's `handle` is called once the request is complete. If it returns with no
 * reply, the connection sleeps until a reply is given, exchange_wake() has `handle` called again, or the
 * client hangs up.
 */
#ifndef QSHIELD_HTTP_EXCHANGE_H
#define QSHIELD_HTTP_EXCHANGE_H

#include "common/loop.h"
#include "proxy/cache/cache.h"

#include <jansson.h>

#define JSON_TYPE "application/json"

typedef struct Exchange Exchange;
typedef struct Server Server;

/* What the listeners of one server share. */
typedef struct {
    Loop *loop;
    Cache *cache;
    Server *server;   /* only passed on to the routes */
    int directory_fd; /* where large replies wait for slow readers */

    size_t reply_memory; /* of the replies being sent */
    size_t reply_disk;
    Exchange *ending; /* the process leaves after this one */
    bool is_leaving;
    bool has_woken; /* some connection, since the listeners last ran */
} HttpContext;

typedef struct {
    const char *method; /* GET takes HEAD too */
    const char *path;   /* a `*` in it takes an operand */
    bool is_private;    /* never over TCP; only these may have a body of some size */
    bool takes_query;
    size_t state_size;
    void (*handle)(Exchange *exchange);
    void (*release)(Exchange *exchange); /* optional; called however the exchange ends */
} Route;

struct Exchange {
    Server *server;
    Cache *cache;
    Moment arrived;
    pid_t peer;    /* 0 over TCP */
    uid_t user;    /* the peer's; -1 over TCP */
    char *operand; /* decoded */
    Buffer body;
    void *state; /* the route's own, zeroed */

    /* The rest belongs to this folder. */
    HttpContext *context;
    const Route *route;
    struct MHD_Connection *connection;
    struct MHD_Response *response;
    unsigned status;
    const char *allowed_origin; /* for CORS */
    size_t reply_memory;
    size_t reply_disk;
    uint64_t announced; /* the body's length */
    bool is_arriving;
    bool is_over_tcp;
    bool is_queued;
    bool is_asleep;
    bool is_dropped;
    LoopWatch hang_up;
    Waiter waiter;
    ListLink link;
    ListLink turn;
};

/* NULL if the request has none. */
const char *exchange_header(const Exchange *exchange, const char *name);
/* Gets a parameter of the query, decoded. Returns false to stop. */
typedef bool ParameterVisitor(void *context, const char *name, Bytes value);
void exchange_each_parameter(const Exchange *exchange, ParameterVisitor *visit, void *context);

/* Takes over `body`. `type` may be NULL. */
void exchange_reply(Exchange *exchange, unsigned status, const char *type, Buffer *body);
/* Replies 200, and takes over `value`. */
void exchange_reply_json(Exchange *exchange, json_t *value);
/* Replies 200 with a weak ETag made of `version`, or 304 if the client has that. */
void exchange_reply_tagged(Exchange *exchange, const char *type, Buffer *body, uint64_t version);
/* application/problem+json. `parameter` names the one at fault, or is NULL. */
void exchange_refuse(Exchange *exchange, unsigned status, const char *parameter, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* After one of the three above. */
void exchange_add_header(Exchange *exchange, const char *name, const char *value);
void exchange_add_retry_after(Exchange *exchange, Duration wait);

void exchange_wake(Exchange *exchange);
/* Wakes it when the list's waiters wake, or at `due`. */
void exchange_wait(Exchange *exchange, WaitList *wait_list, Moment due);
/* Has the proxy exit once this exchange has ended. */
void exchange_end_proxy(Exchange *exchange);

/* For the listener, and for a reply that is streamed. */
void exchange_respond(Exchange *exchange, unsigned status, const char *type, struct MHD_Response *response);
void exchange_sleep(Exchange *exchange);
void exchange_free(Exchange *exchange);

#endif
