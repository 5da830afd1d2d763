/* A proxy's link to the site service, which it leaves alone for a while after a failure. Safe on any thread.
 */
#ifndef QSHIELD_CACHE_SITE_LINK_H
#define QSHIELD_CACHE_SITE_LINK_H

#include "proxy/cache/run/site_wire.h"
#include "proxy/settings/settings.h"

#include <stdatomic.h>

/* {0} is valid. */
typedef struct {
    _Atomic Moment retry_at; /* 0 while the service answers */
    _Atomic uint64_t calls;  /* the proxy's, for the service's list of who polls most */
    _Atomic uint64_t calls_reported;
} SiteLink;

bool site_may_ask(const SiteLink *link, Moment now);
/* Blocks for SITE_PATIENCE and a little more. On success `reply->content` lies in `body`. */
bool site_ask(SiteLink *link, const Settings *settings, const char *path, SiteRequest *request,
              SiteReply *reply, Buffer *body);

#endif
