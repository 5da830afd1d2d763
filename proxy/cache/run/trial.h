/* With `enforce = no`: counts what the site's limits would have done to a command. Use from one thread. */
#ifndef QSHIELD_CACHE_TRIAL_H
#define QSHIELD_CACHE_TRIAL_H

#include "proxy/cache/run/spending.h"
#include "proxy/usage/usage.h"

/* {0} is valid. */
typedef struct {
    Moment watched;                    /* the latest watch that min_interval would have allowed */
    double renewal_credit;             /* at 1, min_interval would allow a renewal */
    bool counted_as_shared[SPENDINGS]; /* the shared budget would have held back the next command */
} Trial;

/* Once for each command. True if it is counted now, so that this host's limits need not be tried on it. */
bool trial_begin(Trial *trial, Usage *usage, const Settings *settings, Spending spending);
/* `limit` had no token for the command. */
void trial_count(Usage *usage, Spending spending, Limit limit);
/* The same for a limit of the shared budget, which is asked before trial_begin(). */
void trial_count_shared(Trial *trial, Usage *usage, Spending spending, Limit limit);

#endif
