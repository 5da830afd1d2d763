/* Which jobs a bulk query covers. */
#ifndef QSHIELD_CACHE_PLAN_H
#define QSHIELD_CACHE_PLAN_H

#include "proxy/cache/model/recent_ids.h"
#include "proxy/cache/run/task.h"
#include "store/views.h"

/* What the event loop wants of the query. */
typedef struct {
    JobKeys wishes;    /* sorted; callers have asked for these */
    JobKeys changed;   /* fetched too, if the view has them */
    JobKeys lagging;   /* the same, unless it has just fetched them: they changed shortly before that */
    size_t most_bets;  /* of the user's jobs that nobody has asked about yet */
    size_t read_ahead; /* of the members after the wishes, those older than `expired_before` */
    Moment expired_before;
    bool guesses; /* take the ids next to the wishes for such jobs */
    const RecentIds *recent_ids;
    bool sweeps;        /* renew all of the view, and leave out the jobs that are not among the recent ids */
    bool tries_variant; /* start from the first variant again */
} BulkOrder;

typedef struct {
    StoredView view; /* as it was, but for `offered` */
    bool sweeps;
    JobKeys keys;    /* all four are sorted */
    JobKeys fresh;   /* those of the keys that are not yet members of the view */
    JobKeys guessed; /* those of the fresh that may be no jobs at all */
    JobKeys dropped; /* the members that leave it */
} Plan;

/* Inside a transaction on the task's store. */
Plan plan_make(const Task *task, const BulkOrder *order);
void plan_release(Plan *plan);

#endif
