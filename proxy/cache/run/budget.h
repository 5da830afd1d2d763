/*
 * The token buckets from which every real status command is paid: the user's own, the site's limit on this
 * host, and the one shared between hosts. The first two are files, so they also bind a restarted proxy and a
 * shim that has none. Safe on any thread.
 */
#ifndef QSHIELD_CACHE_BUDGET_H
#define QSHIELD_CACHE_BUDGET_H

#include "proxy/settings/settings.h"

/* Who waits for a token looks again this often, as the limits may have changed. */
#define BUDGET_LONGEST_PAUSE (2 * SECOND)

typedef struct Budget Budget;

typedef enum {
    SPEND_NEED,    /* a caller has no safe answer: `pass_rate` and `pass_burst` */
    SPEND_RENEWAL, /* renews a safe answer: `rate` and `burst` */
    SPEND_WATCH,   /* looks early for changes: the same bucket, but it leaves some tokens for renewals */
} Spending;

/* With no `runtime_directory` (-1), the user's bucket is kept beside the site's. */
Budget *budget_open(int runtime_directory);
void budget_close(Budget *budget);

double budget_tokens(Budget *budget, const Settings *settings);
/* How long until `count` more commands have had their token. */
Duration budget_delay(Budget *budget, const Settings *settings, Spending spending, double count);
/* Takes a token and returns 0, or takes none and returns how long to wait. */
Duration budget_take(Budget *budget, const Settings *settings, Spending spending);
/* Takes the next token even if it is not there yet, ahead of all who wait, and returns when it will be. */
Duration budget_borrow(Budget *budget, const Settings *settings, Spending spending);
/* For submits and changes. The site's limit does not grow by them. */
void budget_earn(Budget *budget, const Settings *settings, unsigned count);

/* Like budget_take(), but it may block for a second. One command an interval is never refused. */
Duration budget_take_shared(Budget *budget, const Settings *settings, Spending spending, const char *user);

#endif
