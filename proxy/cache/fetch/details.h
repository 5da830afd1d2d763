/* Fetches what the job list leaves out, for the jobs that need it most: see store/jobs_details.h. */
#ifndef QSHIELD_CACHE_DETAILS_H
#define QSHIELD_CACHE_DETAILS_H

#include "proxy/cache/fetch/cluster.h"

/* The request's dialect must have a details_command. */
void details_start(Cluster *cluster, Entry *entry, const Requester *requester);

#endif
