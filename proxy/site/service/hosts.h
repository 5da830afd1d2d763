/*
 * Services on several hosts, meeting in Redis or Valkey. The holder of a lease collects, and adds each diff
 * to a stream; the others follow that. A service that cannot reach the server collects for itself.
 */
#ifndef QSHIELD_SERVICE_HOSTS_H
#define QSHIELD_SERVICE_HOSTS_H

#include "proxy/site/service/collector.h"

typedef enum { HOST_ALONE, HOST_LEADS, HOST_FOLLOWS } HostRole;

typedef struct Hosts Hosts;

/* It borrows the pointers. `address` is spelled as the setting shared_budget. */
Hosts *hosts_open(Cache *cache, const char *address, Collector *collector, ClusterStates *states);
/* For CollectorSetup. */
void hosts_collected(Hosts *hosts, Bytes diff);
/* Returns when to call it again at the latest. */
Moment hosts_advance(Hosts *hosts);
/* Whether the latest step did not reach the server. */
bool hosts_are_cut_off(const Hosts *hosts);
/* These two take NULL too. */
HostRole hosts_role(const Hosts *hosts);
/* After cache_close(). Gives up the lease. */
void hosts_close(Hosts *hosts);

#endif
