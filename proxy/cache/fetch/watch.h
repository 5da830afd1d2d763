/*
 * The watch by ids: the dialect's cheapest query for states alone. What it finds only expires answers. Where
 * a dialect has none, or the job list is cheaper, that is the watch.
 */
#ifndef QSHIELD_CACHE_WATCH_H
#define QSHIELD_CACHE_WATCH_H

#include "proxy/cache/fetch/cluster.h"

/* On the cluster's `watch` entry. It covers the user's live jobs and the ids that calls have named. */
void watch_start(Cluster *cluster, const Requester *requester);
Tariff watch_tariff(const Cluster *cluster, const Request *request);

#endif
