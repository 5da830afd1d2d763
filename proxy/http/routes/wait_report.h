/*
 * What `qshield wait` and the proxy say to each other. The request's operands are the numbers below and then
 * the ids, which are all of one cluster. The reply has these lines, but only the first while the jobs cannot
 * be seen:
 *
 *   a version, and the problem, if any
 *   for each id, its Standing
 *   for some of the ids with a failed or stuck job, the id's index and that job in JSON
 */
#ifndef QSHIELD_HTTP_WAIT_REPORT_H
#define QSHIELD_HTTP_WAIT_REPORT_H

#include "common/buffer.h"

enum {
    WAIT_BEGAN,     /* moments, which all processes of a host share */
    WAIT_DEADLINE,  /* 0 for none */
    WAIT_VERSION,   /* the reply is held back until it would have another */
    WAIT_FOLLOWING, /* 1 once a reply has had lines for the ids */
    WAIT_NUMBERS,
};

/* Of failed jobs, and again of stuck ones. */
enum { MOST_TOLD_JOBS = 20 };

/* The jobs of one id. All zero means that the user has no such job. */
typedef struct {
    uint64_t queued;  /* or held, or not found yet */
    uint64_t held;    /* of those */
    uint64_t running; /* or suspended, or ended with an outcome still to come */
    uint64_t done;
    uint64_t failed;
    uint64_t unknown;
} Standing;

void standing_write(const Standing *standing, Buffer *text);
bool standing_take(Bytes *rest, Standing *standing);

#endif
