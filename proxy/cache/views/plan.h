/* Which jobs a bulk query covers. */
#ifndef QSHIELD_VIEWS_PLAN_H
#define QSHIELD_VIEWS_PLAN_H

#include "proxy/cache/query.h"
#include "store/views.h"

/* What the event loop wants of the query. */
typedef struct {
    JobKeys wishes;     /* sorted */
    bool sweeps;        /* renew all of the view, and leave out the jobs that nobody asks about any more */
    bool discovers;     /* take up all of the user's jobs, not only those that are new */
    bool tries_variant; /* start from the first variant again */
} BulkOrder;

typedef struct {
    StoredView view; /* as it was, but for `offered` */
    bool sweeps;
    JobKeys keys;    /* all three are sorted */
    JobKeys fresh;   /* those of the keys that the view does not watch yet */
    JobKeys dropped; /* those that it stops watching */
} Plan;

/* Inside a transaction on the query's store. */
Plan plan_make(const Query *query, const BulkOrder *order);
void plan_release(Plan *plan);

#endif
