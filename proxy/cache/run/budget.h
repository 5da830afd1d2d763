/*
 * The token buckets from which every real status command is paid: the user's own two, the site's limit on
 * this host, and the one shared between hosts. All but the last are files, so they also bind a restarted
 * proxy and a shim that has none. In a trial the site's buckets delay nothing. Safe on any thread.
 */
#ifndef QSHIELD_CACHE_BUDGET_H
#define QSHIELD_CACHE_BUDGET_H

#include "proxy/cache/run/spending.h"
#include "proxy/settings/settings.h"

/* Who waits for a token looks again this often, as the limits may have changed. */
#define BUDGET_LONGEST_PAUSE (2 * SECOND)

typedef struct Budget Budget;

/* With no `runtime_directory` (-1), the user's bucket is kept beside the site's. */
Budget *budget_open(int runtime_directory);
void budget_close(Budget *budget);

double budget_tokens(Budget *budget, const Settings *settings);
/* How long until `count` more commands have had their token. Cheap: it reads the files ten times a second. */
Duration budget_delay(Budget *budget, const Settings *settings, Spending spending, double count);
/* The limit that the next command would wait for: the site's, if that is one of two. As cheap. */
Limit budget_limit(Budget *budget, const Settings *settings, Spending spending);
/* Takes a token and returns 0, or takes none and returns how long to wait. */
Duration budget_take(Budget *budget, const Settings *settings, Spending spending);
/* Takes the next token even if it is not there yet, ahead of all who wait, and returns when it will be. */
Duration budget_borrow(Budget *budget, const Settings *settings, Spending spending);
/* For submits and changes. The site's limit does not grow by them. */
void budget_earn(Budget *budget, const Settings *settings, unsigned count);

/*
 * Like budget_take(), but it may block for a second. budget_delay() and budget_limit() remember a refusal. A
 * caller with no answer is refused for five minutes at most.
 */
Duration budget_take_shared(Budget *budget, const Settings *settings, Spending spending, const char *user);

#endif
