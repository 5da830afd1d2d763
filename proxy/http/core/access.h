/* Who may use the TCP port. Any user of the host can connect to it, and any web page can make a browser try.
 */
#ifndef QSHIELD_HTTP_ACCESS_H
#define QSHIELD_HTTP_ACCESS_H

#include <stdbool.h>

enum { SECRET_BYTES = 24 };

typedef struct {
    char text[2 * SECRET_BYTES + 1];
} Secret;

/* Random, in hexadecimal. */
Secret secret_new(void);
/* The start of the HMAC-SHA-256 of `message`. */
Secret secret_derive(const Secret *key, const char *message);

/* These take the values of headers, or NULL. This one takes as long however much of the token is right. */
bool token_is_presented(const Secret *token, const char *authorization);
/* A page that points its own name at 127.0.0.1 still sends that name. Any port will do, as tunnels change it.
 */
bool host_is_loopback(const char *host);
/* `origins` is the setting `cors_origins`. */
bool origin_is_listed(const char *origins, const char *origin);

#endif
