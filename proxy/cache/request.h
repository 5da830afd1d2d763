/* One call as a shim sent it, and what its dialect makes of it. Workers only read it. */
#ifndef QSHIELD_CACHE_REQUEST_H
#define QSHIELD_CACHE_REQUEST_H

#include "common/wire.h"
#include "proxy/dialects/dialect.h"
#include "proxy/settings/settings.h"
#include "shims/commands.h"

typedef struct {
    unsigned holders;
    Buffer body;
    WireRequest wire;
    const ShimmedCommand *command;
    Settings settings;

    /* The rest is set by request_classify(). */
    const Dialect *dialect;
    char *version;
    Invocation invocation;
    Call call;
    uint64_t cluster;
    uint64_t source_id; /* the variables and files that shape this scheduler's output */
    uint64_t whole_id;
    uint64_t view_id;
} Request;

/* Takes over `body`, also when it is malformed and gives NULL. The settings are left to fill in. */
Request *request_open(Buffer *body);
/* `user` and `home` must outlive the request. */
void request_classify(Request *request, const Dialect *dialect, const char *version, const char *user,
                      const char *home);
Request *request_hold(Request *request);
void request_release(Request *request);

Streams request_streams(const Request *request);
/* Adds the call as one printable line, cut short if it is long. */
void describe_command(Buffer *text, const char *name, const char *const *args, size_t count);

/*
 * Job numbers mean something only within one of these. `variables` is from cluster_of(). Dialects that
 * share a submit command share it, as a submit's mark does not say whose it is.
 */
uint64_t cluster_id(const char *dialect, uint64_t variables);

#endif
