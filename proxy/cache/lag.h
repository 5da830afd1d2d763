/* A scheduler may not show a job straight after its submit, so "not there" proves little for a while. */
#ifndef QSHIELD_CACHE_LAG_H
#define QSHIELD_CACHE_LAG_H

#include "proxy/cache/query.h"

#define BRIEFLY (2 * SECOND)
/* Jobs that end before anybody asks are never seen, so the doubt has to end at some time. */
#define LAG_OF_A_JOB (5 * MINUTE)
#define LAG_OF_A_LISTING (15 * SECOND)

/*
 * Inside the query's write transaction. Of the jobs submitted within `lag` before it and never seen, notes
 * those that have an accounting record as seen. Returns whether any are left.
 */
bool lag_settle(Query *query, Duration lag);

#endif
