/* Asks accounting about the jobs whose outcome the store seeks. */
#ifndef QSHIELD_CACHE_OUTCOMES_H
#define QSHIELD_CACHE_OUTCOMES_H

#include "proxy/cache/fetch/cluster.h"

Entry *outcomes_entry(const Cluster *cluster);
/* On that entry. Of the request, only its binary and environment count. */
void outcomes_start(Cluster *cluster, const Requester *requester);

#endif
