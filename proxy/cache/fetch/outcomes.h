/* Asks accounting about the jobs whose outcome the store seeks. */
#ifndef QSHIELD_CACHE_OUTCOMES_H
#define QSHIELD_CACHE_OUTCOMES_H

#include "proxy/cache/fetch/job_query.h"

/* Of the request, only its binary and environment count. */
void outcomes_start(Cluster *cluster, Entry *entry, const Requester *requester);
/* That task's work, for another task to do. */
Verdict outcomes_ask(JobQuery *query);

#endif
