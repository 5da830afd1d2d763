/*
 * The queries that follow a fresh job list: outcomes, details and history. Each runs at most once for a job
 * list, unless a request asks for more. None is needed for an answer, so a request waits for them only
 * briefly.
 */
#ifndef QSHIELD_CACHE_FOLLOW_UPS_H
#define QSHIELD_CACHE_FOLLOW_UPS_H

#include "proxy/cache/fetch/cluster.h"

/* A request looks again at least this often, and a query that it started stays wanted for as long. */
#define LONGEST_SLEEP (25 * SECOND)

typedef struct {
    Cluster *cluster;
    Requester *requester;
    Store *store; /* in a transaction */
    Moment stamp; /* of the job list */
    Moment now;
    bool is_thorough;
    /* Raised to the moment until which the request should wait for news. */
    Moment wait_until;
} FollowUps;

/* Accounting must have been asked after that moment. Returns when to try again if it is failing, and else 0.
 */
Moment follow_up_outcomes(FollowUps *follow_ups, Moment after);
/* For the jobs whose need is `least` or more. */
void follow_up_details(FollowUps *follow_ups, DetailsNeed least);
void follow_up_history(FollowUps *follow_ups);

#endif
