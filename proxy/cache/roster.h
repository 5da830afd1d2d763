/* The list of the user's jobs, from one cheap command, at most once a round; and how those that left it
 * ended. */
#ifndef QSHIELD_CACHE_ROSTER_H
#define QSHIELD_CACHE_ROSTER_H

#include "proxy/cache/job_sources.h"
#include "proxy/cache/query.h"
#include "store/jobs.h"

/*
 * Has the store learn which jobs are the user's. Returns the subject to wait on, or NULL if that was done in
 * this round or cannot be done now. `request` must have a dialect.
 */
Subject *roster_discover(Cache *cache, Request *request, Moment round);

/* The rest is for REST. Each `request` must have a dialect; only its binary and environment count. */

SourceId roster_source(const Request *request);
Subject *roster_subject(Cache *cache, const Request *request);
Subject *outcomes_subject(Cache *cache, const Request *request);
/* These start the subject's query, unless it has one or is failing. */
void roster_start(Cache *cache, const Request *request);
void outcomes_start(Cache *cache, const Request *request);

void roster_announce(Cache *cache);

/* Starts a query with a copy of the request, as REST goes on using the original. */
Query *roster_query_start(Cache *cache, const TaskKind *kind, const Request *request, Subject *subject,
                          Cost cost);
/* The request's environment, with no arguments. */
Invocation roster_invocation(const Request *request);

#endif
