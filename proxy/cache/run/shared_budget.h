/* One budget for each user over all hosts, and one for the whole site, kept by a Redis or Valkey server. */
#ifndef QSHIELD_CACHE_SHARED_BUDGET_H
#define QSHIELD_CACHE_SHARED_BUDGET_H

#include "proxy/cache/run/spending.h"
#include "proxy/settings/settings.h"

typedef struct {
    const char *user;
    Spending spending;
    bool is_floor; /* a host's one command an interval, which only site_rate can hold back */
} SharedRequest;

typedef struct {
    Duration wait; /* 0 if the command may run */
    Limit limit;
} SharedVerdict;

/*
 * Spends a token of both budgets, or spends nothing and says how long to wait, an interval at most. The
 * command may run too when there is no server, or it is down or slow; it is then left alone for a while.
 * Blocks for up to a second or so. Safe on any thread.
 */
SharedVerdict shared_budget_take(const Settings *settings, const SharedRequest *request);
/* Whether the server is being left alone, as it has just failed. */
bool shared_budget_is_down(void);
/* Whether the server runs our script, at no cost to any budget. If not, adds the cause. */
bool shared_budget_check(const Settings *settings, Buffer *cause);

#endif
