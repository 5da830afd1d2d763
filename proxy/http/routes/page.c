#include "proxy/http/routes/page.h"

#include "proxy/http/core/access.h"
#include "proxy/http/core/exchange.h"
#include "proxy/http/core/library.h"

static const unsigned char STYLE[] = {
#include "page-style.inc"
};
static const unsigned char BODY[] = {
#include "page-body.inc"
};
static const unsigned char SCRIPT[] = {
#include "page-script.inc"
};
static const unsigned char OPENAPI[] = {
#include "openapi.inc"
};

/* One document, and the Content-Security-Policy that admits only its parts. */
static void compose(Buffer *html, Buffer *policy)
{
    Secret nonce = secret_new();
    buffer_printf(
        html,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>qshield</title>\n<link rel=\"icon\" href=\"data:,\">\n"
        "<style nonce=\"%s\">\n%.*s</style>\n%.*s<script nonce=\"%s\">\n\"use strict\";\n%.*s</script>\n",
        nonce.text, (int)sizeof STYLE, STYLE, (int)sizeof BODY, BODY, nonce.text, (int)sizeof SCRIPT, SCRIPT);
    buffer_printf(policy,
                  "default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; img-src data:; "
                  "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
                  nonce.text, nonce.text);
}

static void reply_with_page(Exchange *exchange, unsigned status)
{
    Buffer html = {0};
    Buffer policy = {0};
    compose(&html, &policy);
    exchange_reply(exchange, status, "text/html; charset=utf-8", &html);
    exchange_add_header(exchange, "Content-Security-Policy", buffer_text(&policy));
    buffer_release(&policy);
}

void ask_for_token(Exchange *exchange, const char *path, const char *advice)
{
    const char *accepted = exchange_header(exchange, MHD_HTTP_HEADER_ACCEPT);
    if (strcmp(path, "/") == 0 && accepted && strstr(accepted, "text/html"))
        reply_with_page(exchange, MHD_HTTP_UNAUTHORIZED);
    else
        exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED, NULL,
                        "Send the header \"Authorization: Bearer TOKEN\". %s", advice);
    exchange_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
}

static void show_page(Exchange *exchange)
{
    reply_with_page(exchange, MHD_HTTP_OK);
}

Bytes openapi_document(void)
{
    return (Bytes){(const char *)OPENAPI, sizeof OPENAPI};
}

static void describe_api(Exchange *exchange)
{
    Buffer body = {0};
    buffer_add(&body, openapi_document());
    exchange_reply_tagged(exchange, JSON_TYPE, &body, bytes_hash(buffer_bytes(&body), 0));
}

const Route PAGE_ROUTE = {"GET", "/", .takes_query = true, .handle = show_page};
const Route OPENAPI_ROUTE = {"GET", "/v1/openapi.json", .handle = describe_api};
