/*
 * What a shim and the proxy say to each other in the bodies of `POST /shim`.
 *
 * A request is fields that each end in a NUL: the shim's version, flags, its parent's pid, the command's
 * name, the real binary's path and identity, the number of arguments, the arguments, and then the
 * environment. A reply is one line, "ACTION STATUS OVERDUE OUT_SIZE ERR_SIZE", then stdout and stderr. The
 * version field and ACTION_RETRY are the same in every version, so that unequal ones can sort it out.
 */
#ifndef QSHIELD_COMMON_WIRE_H
#define QSHIELD_COMMON_WIRE_H

#include "common/buffer.h"

#define WIRE_ROUTE "/shim"
#define WIRE_PING_ROUTE "/shim/ping"
/* Set for the commands that the proxy runs, whose own calls to shims must not wait for it. */
#define WIRE_NESTED_VARIABLE "QSHIELD_NESTED"

enum { WIRE_ONE_DESTINATION = 1, WIRE_TERMINAL = 2, WIRE_BYPASS = 4, WIRE_HAD_NOTICE = 8 };

/* By QSHIELD_BYPASS in this process's environment. */
bool bypass_wanted(void);

typedef struct {
    const char *version;
    unsigned flags;
    int parent;
    const char *command;
    const char *real_path;
    uint64_t real_identity;
    const char *const *args; /* both NULL-terminated */
    size_t arg_count;
    const char *const *environment;
    const char **storage; /* after decoding */
} WireRequest;

void wire_encode_request(const WireRequest *request, Buffer *body);
/* The request points into `body`. */
bool wire_decode_request(Bytes body, WireRequest *request);
void wire_release_request(WireRequest *request);
/* Whether the request in `body` comes from a later version than this one. */
bool wire_is_from_newer_shim(Bytes body);

typedef enum {
    ACTION_RETRY,      /* ask again; this proxy is leaving or full */
    ACTION_PRINT,      /* write `out` and `err`, and exit with `status` */
    ACTION_PRINT_FILE, /* the same, but `out` names a file under answers/ that holds stdout */
    ACTION_RUN,        /* become the real command; the budget is paid */
    ACTION_CHANGE,     /* run it as a change */
    ACTION_NOTICE, /* write `err`, which says why the call must wait, and ask again with WIRE_HAD_NOTICE */
} Action;

typedef struct {
    Action action;
    int status;
    unsigned overdue_age; /* in seconds; 0 unless the answer is older than the interval */
    Bytes out;
    Bytes err;
} Reply;

void wire_encode_reply(const Reply *reply, Buffer *body);
bool wire_decode_reply(Bytes body, Reply *reply);

#endif
