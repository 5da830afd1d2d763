/* Answers that are cached whole, as the event loop deals with them. */
#ifndef QSHIELD_CACHE_WHOLE_H
#define QSHIELD_CACHE_WHOLE_H

#include "proxy/cache/caller.h"

/* From the store, inside a transaction. */
Draft whole_draft(const Caller *caller);
/* From the query that has just ended, if it is the caller's own and the store does not have its answer. */
Draft whole_unstored_draft(const Caller *caller);
/* The call's subject. It has a query unless that has just failed, or has been of no use to this caller. */
Subject *whole_demand(Caller *caller);

#endif
