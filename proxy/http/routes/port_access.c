#include "proxy/http/routes/port_access.h"

#include "common/memory.h"
#include "proxy/http/core/library.h"
#include "proxy/http/core/server_state.h"
#include "proxy/http/routes/page.h"

#include <stdlib.h>
#include <string.h>

#define PROOF_PATH "/page/proof/"

static void allow_listed_origin(Exchange *exchange)
{
    const char *origin = exchange_header(exchange, "Origin");
    if (!origin)
        return;
    Settings settings;
    job_sources_settings(exchange->server->job_sources, &settings);
    if (origin_is_listed(settings.cors_origins, origin))
        exchange->allowed_origin = origin;
}

/* A browser sends no token with this question. */
static void answer_preflight(Exchange *exchange)
{
    exchange_reply(exchange, MHD_HTTP_NO_CONTENT, NULL, &(Buffer){0});
    exchange_add_header(exchange, "Access-Control-Allow-Methods", "GET, HEAD, POST");
    exchange_add_header(exchange, "Access-Control-Allow-Headers",
                        "Authorization, Content-Type, If-None-Match, Last-Event-ID");
    exchange_add_header(exchange, "Access-Control-Max-Age", "600");
}

/* A page that lost its connection sends no token until the port has shown that it knows the key. */
static void prove_identity(Exchange *exchange, const char *challenge)
{
    const Port *port = &exchange->server->port;
    char *message = formatted("proof %s %s", port->nonce.text, challenge);
    Secret proof = secret_derive(&port->key, message);
    free(message);
    exchange_reply_json(exchange, json_pack("{s:s, s:s}", "nonce", port->nonce.text, "proof", proof.text));
}

void check_port_request(void *unused, Exchange *exchange, const char *method, const char *path)
{
    (void)unused;
    allow_listed_origin(exchange);
    const char *authorization = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!host_is_loopback(exchange_header(exchange, MHD_HTTP_HEADER_HOST)))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, NULL,
                        "The Host header must be localhost or a loopback address.");
    else if (exchange->allowed_origin && strcmp(method, MHD_HTTP_METHOD_OPTIONS) == 0)
        answer_preflight(exchange);
    else if (bytes_starts(bytes_of(path), PROOF_PATH))
        prove_identity(exchange, path + strlen(PROOF_PATH));
    else if (!token_is_presented(&exchange->server->port.token, authorization))
        ask_for_token(exchange, path, "`qshield dashboard` shows the token.");
}
