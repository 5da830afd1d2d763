/* The files that are compiled into the program. */
#ifndef QSHIELD_HTTP_PAGE_H
#define QSHIELD_HTTP_PAGE_H

#include "common/bytes.h"

struct Exchange;

Bytes openapi_document(void);
/*
 * Refuses a request that has no good token. A browser sends none when it opens an address, so it gets the
 * page, which holds no data, as the refusal. `advice` is a sentence on where tokens come from.
 */
void ask_for_token(struct Exchange *exchange, const char *path, const char *advice);

#endif
