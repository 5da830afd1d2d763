#include "proxy/http/routes/page.h"

#include "proxy/http/core/access.h"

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

void page_compose(Buffer *html, Buffer *policy)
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

Bytes openapi_document(void)
{
    return (Bytes){(const char *)OPENAPI, sizeof OPENAPI};
}
