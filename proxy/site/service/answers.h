/* The shared answers: which commands are worth running for everybody, and when. For the event loop's thread.
 */
#ifndef QSHIELD_SERVICE_ANSWERS_H
#define QSHIELD_SERVICE_ANSWERS_H

#include "proxy/cache/cache.h"
#include "proxy/cache/run/site_wire.h"
#include "proxy/site/service/accounts.h"
#include "proxy/site/service/owners.h"
#include "proxy/site/service/scheduler.h"

typedef struct Answers Answers;

/* It borrows all of these. */
typedef struct {
    Cache *cache;
    const Scheduler *scheduler;
    const Settings *site;
    const Owners *owners;
    bool *has_news; /* set when a query ends */
} AnswersSetup;

/* One request, over all the times that it is looked at. */
typedef struct {
    const SiteRequest *request;
    Account *account;
    Moment arrived;
    bool is_counted;
} AnswerDemand;

typedef struct {
    SiteOutcome outcome;
    const char *reason; /* unless it is given */
    Moment wait_until;  /* for SITE_NOT_NOW: until then, news may bring the answer */
    Moment began;
    uint64_t kind;
} AnswerLookup;

Answers *answers_open(const AnswersSetup *setup);
/* Adds the answer to `content`, or starts the query that is due. */
AnswerLookup answers_look_up(Answers *answers, AnswerDemand *demand, Buffer *content);
/* Renews slow answers ahead of time, and drops unused ones. Returns when to call it again at the latest. */
Moment answers_advance(Answers *answers);

typedef struct {
    size_t formats;
    size_t bytes;
    uint64_t given;
    uint64_t queries;
} AnswerCounts;

AnswerCounts answers_counts(const Answers *answers);
/* After cache_close(), which ends the queries. */
void answers_close(Answers *answers);

#endif
