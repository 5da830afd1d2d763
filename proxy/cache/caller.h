/* A shim that waits for its reply. */
#ifndef QSHIELD_CACHE_CALLER_H
#define QSHIELD_CACHE_CALLER_H

#include "common/wire.h"
#include "proxy/cache/setup.h"

typedef struct Caller Caller;

typedef struct {
    pid_t pid; /* the shim's */
    /* Called once, maybe before caller_open() returns. It must not release the caller. */
    void (*reply)(void *context, const Reply *reply);
    void *context;
} Asker;

/* Takes over `body`, a shim's request. NULL if that is malformed. */
Caller *caller_open(Cache *cache, Buffer *body, Asker asker);
/* A caller that has had no reply counts as having hung up. */
void caller_release(Caller *caller);

#endif
