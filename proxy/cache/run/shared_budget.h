/* One budget for each user over all hosts, and one for the whole site, kept by a Redis or Valkey server. */
#ifndef QSHIELD_SITE_SHARED_BUDGET_H
#define QSHIELD_SITE_SHARED_BUDGET_H

#include "proxy/settings/settings.h"

/*
 * Spends a token of both budgets and returns 0, or spends nothing and returns how long to wait, an interval
 * at most. It returns 0 too when there is no server, or it is down or slow; it is then left alone for a
 * while. Blocks for up to a second or so. Safe on any thread.
 */
Duration shared_budget_take(const Settings *settings, const char *user);
/* Whether the server is being left alone, as it has just failed. */
bool shared_budget_is_down(void);
/* Whether the server runs our script, at no cost to any budget. If not, adds the cause. */
bool shared_budget_check(const Settings *settings, Buffer *cause);

#endif
