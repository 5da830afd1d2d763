/* Fills in the jobs that came and went between two job lists: see store/jobs_history.h. */
#ifndef QSHIELD_CACHE_HISTORY_H
#define QSHIELD_CACHE_HISTORY_H

#include "proxy/cache/fetch/cluster.h"
#include "store/jobs_history.h"

/* A daemon is asked once for each gap. A file costs the scheduler nothing, and is read as it grows. */
bool history_is_due(const Dialect *dialect, const History *history);
void history_start(Cluster *cluster, Entry *entry, const Requester *requester);

#endif
