/* The rules by which what a query showed at `stamp` may be told to a caller now. */
#ifndef QSHIELD_CACHE_VALIDITY_H
#define QSHIELD_CACHE_VALIDITY_H

#include "proxy/cache/caller.h"

/* What every answer must pass. `subject` may be NULL. */
Lacks lacks_by_age(const Caller *caller, const Subject *subject, Moment stamp, Lifetime lifetime);

/* These read the loop's store, inside a transaction. */
Lacks lacks_for_job(const Caller *caller, JobKey job, Presence presence, Moment stamp);
Lacks lacks_for_listing(const Caller *caller, Moment stamp);

#endif
