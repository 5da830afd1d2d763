/* Finds out how many jobs a query would load, where that can be learned cheaply. */
#ifndef QSHIELD_CACHE_COUNT_H
#define QSHIELD_CACHE_COUNT_H

#include "proxy/cache/fetch/cluster.h"

/* On the cluster's own entry. Whatever comes of it, the sizes then count as counted. */
void count_start(Cluster *cluster, const Requester *requester);

#endif
