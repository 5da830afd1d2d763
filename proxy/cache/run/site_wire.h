/*
 * What a proxy and the site service say to each other, by POST to the paths below. A change of format gets
 * new paths, so that unequal versions only miss each other.
 *
 * Both begin with a line of numbers. A request goes on with the dialect, the command and its arguments,
 * each ending in a NUL; a reply, with its content.
 */
#ifndef QSHIELD_CACHE_SITE_WIRE_H
#define QSHIELD_CACHE_SITE_WIRE_H

#include "common/buffer.h"
#include "common/clock.h"
#include "common/job.h"
#include "common/limits.h"

#define SITE_STATES_PATH "/site/1/states"
#define SITE_ANSWER_PATH "/site/1/answer"
#define SITE_BUDGET_PATH "/site/1/budget"
#define SITE_STATUS_PATH "/site/1/status"
#define SITE_PING_PATH "/site/1/ping"

/* The commands of a request about the budget, beside the empty one. Its reply's version is 1 for site_rate.
 */
#define SITE_CHARGE_FLOOR "floor"
#define SITE_CHARGE_NOTHING "check"

#define SITE_REQUEST_BYTES (2 * KIB)
#define SITE_ANSWER_BYTES (32 * MIB)
enum { SITE_MOST_ARGUMENTS = 16 };
/* The longest that the service keeps a request waiting. */
#define SITE_PATIENCE SECOND

typedef struct {
    Moment oldest;     /* the earliest start of a query that will do */
    uint64_t identity; /* of the cluster for states; for an answer, of all that shapes the output */
    uint64_t known; /* the version of the states that the proxy has; for the budget, the kind of spending */
    uint64_t calls; /* that the proxy has had since its last request */
    bool waits;
    const char *dialect;
    const char *command;
    const char *args[SITE_MOST_ARGUMENTS + 1]; /* NULL-terminated */
    size_t arg_count;
} SiteRequest;

void site_encode_request(const SiteRequest *request, Buffer *body);
/* The request points into `body`. */
bool site_decode_request(Bytes body, SiteRequest *request);

/* Sent by value: add at the end only. */
typedef enum {
    SITE_GIVEN,
    SITE_NOT_NOW, /* for both of these, the content says why */
    SITE_NOT_SHARED,
} SiteOutcome;

typedef struct {
    SiteOutcome outcome;
    Moment now;   /* shows that both ends read the same clock */
    Moment began; /* the query */
    Duration gap; /* how old the states get before they are renewed; for the budget, how long to wait */
    /* Of the states, whose content is left out if the proxy knows it. For an answer, its case for the check.
     */
    uint64_t version;
    Bytes content;
    Moment changed; /* when the service last saw one of the user's jobs change */
} SiteReply;

void site_encode_reply(const SiteReply *reply, Buffer *body);
bool site_decode_reply(Bytes body, SiteReply *reply);

/* The content of states is a line for each job, in order of keys. */
void site_add_state(Buffer *content, JobKey key, JobState state);
bool site_take_state(Bytes *rest, JobKey *key, JobState *state);

/* Takes a number of any size, and the blank or newline after it. */
bool site_take_number(Bytes *rest, uint64_t *number);

#endif
