/* One call, and what its dialect makes of it. Once it is identified it never changes, so tasks can share it.
 */
#ifndef QSHIELD_CACHE_REQUEST_H
#define QSHIELD_CACHE_REQUEST_H

#include "common/commands.h"
#include "common/wire.h"
#include "proxy/dialects/dialect.h"
#include "shims/lookup.h"

typedef struct {
    unsigned holders;
    Buffer body; /* `wire` points into one of these two */
    Words strings;
    WireRequest wire;
    const ShimmedCommand *command;

    /* Set by request_classify(). */
    const Dialect *dialect;
    char *version;
    Invocation invocation;
    Call call;
    uint64_t cluster;

    /* Set by request_identify(). */
    uint64_t whole_id;
    uint64_t view_id;
} Request;

/* Takes over `body`, a shim's request, also when it is malformed and gives NULL. */
Request *request_open(Buffer *body);
/* A program with no arguments, for the queries that no shim has asked for. It copies the environment. */
Request *request_for_program(const char *name, const RealProgram *real, const char *const *environment);
Request *request_hold(Request *request);
void request_release(Request *request);

/* `user` and `home` must outlive the request. */
void request_classify(Request *request, const Dialect *dialect, const char *version, const char *user,
                      const char *home);
/* `files` stands for the present state of the dialect's output_files(). */
void request_identify(Request *request, uint64_t files);

/* For the dialect's own queries: the request's environment, with no arguments. */
Invocation request_bare_invocation(const Request *request);
Tariff request_tariff(const Request *request, QueryKind kind);
Streams request_streams(const Request *request);
/* Adds the call as one printable line, cut short if it is long. */
void describe_command(Buffer *text, const char *name, const char *const *args, size_t count);
/* Stands for the variables that can change the dialect's output. */
uint64_t output_variables_hash(const Dialect *dialect, const char *const *environment);

/*
 * Job numbers mean something only within one of these. `variables` is from cluster_of(). Dialects that
 * share a submit command share it, as a submit's mark does not say whose it is.
 */
uint64_t cluster_id(const char *dialect, uint64_t variables);

#endif
