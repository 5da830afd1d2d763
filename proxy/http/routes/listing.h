/* Pages of the stored jobs. These functions read in the caller's transaction, on any thread. */
#ifndef QSHIELD_HTTP_LISTING_H
#define QSHIELD_HTTP_LISTING_H

#include "proxy/http/routes/selector.h"

/* Adds members to a JSON object, without the braces. */
void add_job_list(Buffer *json, Store *store, const Sources *sources, const Selector *selector);
/* Adds the counts of all sources to `counts`. */
void count_jobs(Store *store, const Sources *sources, size_t counts[JOB_STATE_COUNT]);

#endif
