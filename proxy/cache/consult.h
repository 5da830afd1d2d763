/* Decides when a lookup asks the site service, which it does before it runs a command of its own. */
#ifndef QSHIELD_CACHE_CONSULT_H
#define QSHIELD_CACHE_CONSULT_H

#include "proxy/cache/choice.h"
#include "proxy/cache/run/site_link.h"

typedef struct {
    Entry *entry; /* NULL if there is nothing to wait for */
    Moment due;
} ServiceWait;

/*
 * For a site that has a service. Marks the best candidate as fresh if the service's states confirm it.
 * `calls` is how many the proxy has had.
 */
ServiceWait consult_service(SiteLink *link, uint64_t calls, Found *found);

#endif
