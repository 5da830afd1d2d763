/* The states of the user's jobs from the site service, in the place of a watch. */
#ifndef QSHIELD_CACHE_SITE_STATES_H
#define QSHIELD_CACHE_SITE_STATES_H

#include "proxy/cache/fetch/cluster.h"
#include "proxy/cache/run/site_link.h"

typedef struct {
    Entry entry;
    Moment asked;     /* when its latest task began */
    Moment confirmed; /* when the query began that the cluster's states were last merged from */
    Duration gap;     /* the service's; 0 until it has said */
    Moment paused_until;
    /* The service's latest reply, which it does not send again. */
    uint64_t version;
    Buffer states;
} SiteStatesEntry;

SiteStatesEntry *site_states_entry(const Cluster *cluster) __attribute__((returns_nonnull));
/* Asks for states whose query began after `oldest`. It takes no token. */
void site_states_start(Cluster *cluster, const Requester *requester, SiteLink *link, Moment oldest,
                       bool waits);

#endif
