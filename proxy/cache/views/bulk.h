/* Refreshes a view: plans the query, runs its commands, cuts their output and publishes it. */
#ifndef QSHIELD_VIEWS_BULK_H
#define QSHIELD_VIEWS_BULK_H

#include "proxy/cache/views/plan.h"

/* For a query's work. It sets the verdict, and returns how many pieces the view has gained. */
size_t bulk_fetch(Query *query, const BulkOrder *order);

#endif
