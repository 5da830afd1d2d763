/* A shim that waits for its reply. */
#ifndef QSHIELD_CACHE_CALLER_H
#define QSHIELD_CACHE_CALLER_H

#include "proxy/cache/query.h"

/* What keeps an answer from being given. With LACKS_ROUND alone, it is still a safe one. */
enum {
    LACKS_ROUND = 1,  /* it is from an earlier round */
    LACKS_NEWS = 2,   /* something has happened since, or it is simply too old */
    LACKS_PROOF = 4,  /* it says "no such job" of an id that was never known */
    LACKS_COVER = 8,  /* no query has covered one of its jobs */
    LACKS_SLICE = 16, /* the pieces cannot give its bytes */
    LACKS_TRUST = 32, /* the self-check has yet to meet its case */
};
typedef unsigned Lacks;

/* An answer from the store, ready to print. */
typedef struct {
    Lacks lacks;
    Moment stamp; /* its oldest part's */
    Answer answer;
    bool in_file; /* then `out` is the file's name */
} Draft;

struct Caller {
    Waiter waiter;
    Cache *cache;
    Request *request;
    Asker asker;
    ProcessName parent;
    Moment arrived;
    Moment round; /* when the round of its arrival began */
    Moment replied;
    bool has_waited;
    unsigned store_failures;
    Query *pass; /* its place in the queue for running its own command */

    /* Its dealings with its view. */
    Moment wished;       /* when it first asked for a bulk query */
    bool is_unexplained; /* no submit or earlier answer had announced a job that it misses */
    bool was_counted;
    bool was_checked;
};

#endif
