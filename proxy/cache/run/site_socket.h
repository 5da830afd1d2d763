/* Single requests to the site service, under a deadline. Safe on any thread. */
#ifndef QSHIELD_CACHE_SITE_SOCKET_H
#define QSHIELD_CACHE_SITE_SOCKET_H

#include "proxy/settings/settings.h"

/*
 * POSTs `body` to `path`. On success `reply` holds the body of the answer, and else why there is none.
 * Nothing is sent unless the socket is that of the account which the site's file names.
 */
bool site_post(const ServiceSettings *service, const char *path, Bytes body, Duration timeout, Buffer *reply);

typedef struct {
    unsigned spending;
    bool is_floor;
    bool is_free; /* only asks whether the budget works */
} SiteCharge;

/*
 * Has the service charge the caller's shared budget. `wait` is 0 if the command may run, and negative if it
 * waits for the whole site's bucket. On failure it adds the cause.
 */
bool site_charge(const ServiceSettings *service, SiteCharge charge, Duration *wait, Buffer *cause);

#endif
