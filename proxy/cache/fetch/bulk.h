/* Runs a view's bulk query: plans it, runs its commands, cuts their output and publishes it. */
#ifndef QSHIELD_CACHE_BULK_H
#define QSHIELD_CACHE_BULK_H

#include "proxy/cache/fetch/publish.h"

/* For a task's work. It sets the verdict. */
BulkFindings bulk_fetch(ClusterTask *base, const BulkOrder *order);

#endif
