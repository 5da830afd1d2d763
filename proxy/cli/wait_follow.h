/* Follows the jobs of `qshield wait` through the proxy, and tells of trouble on stderr meanwhile. */
#ifndef QSHIELD_CLI_WAIT_FOLLOW_H
#define QSHIELD_CLI_WAIT_FOLLOW_H

#include "common/clock.h"
#include "common/words.h"
#include "proxy/http/routes/wait_report.h"

typedef struct {
    bool is_seen;
    Standing standing;
    Buffer failure; /* these two are a line about one of its jobs, or empty */
    Buffer stuck;
} Awaited;

typedef struct {
    Bytes name; /* empty for the environment's own */
    size_t *members;
    size_t count;
    size_t capacity;
    uint64_t version;
    bool is_following;
    Buffer problem;
} WaitCluster;

typedef struct {
    bool any;
    Moment began;
    Moment deadline; /* 0 for none */
    Words ids;
    bool shows_progress;

    Awaited *jobs; /* by id */
    WaitCluster *clusters;
    size_t cluster_count;
    size_t cluster_capacity;
    bool has_had_answer;
} Wait;

/* Returns once the wait is over or out of time. False if the proxy could not help, which it has said. */
bool wait_follow(Wait *wait);
void wait_release(Wait *wait);

bool awaited_has_ended(const Awaited *job);
size_t wait_count_ended(const Wait *wait);
bool wait_is_over(const Wait *wait);

#endif
