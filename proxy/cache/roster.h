/* The list of the user's jobs, from one cheap command, at most once a round. */
#ifndef QSHIELD_CACHE_ROSTER_H
#define QSHIELD_CACHE_ROSTER_H

#include "proxy/cache/query.h"

/*
 * Has the store learn which jobs are the user's. Returns the subject to wait on, or NULL if that was done in
 * this round or cannot be done now. `request` must have a dialect.
 */
Subject *roster_discover(Cache *cache, Request *request, Moment round);

#endif
