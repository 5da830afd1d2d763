/* The list of the user's jobs, from one cheap command. It serves REST, tells whose an id is, and is a watch.
 */
#ifndef QSHIELD_CACHE_JOB_LIST_H
#define QSHIELD_CACHE_JOB_LIST_H

#include "proxy/cache/fetch/cluster.h"

/* On the cluster's `job_list` entry. Of the request, only its binary and environment count. */
void job_list_start(Cluster *cluster, const Requester *requester, bool is_cold_start);

#endif
