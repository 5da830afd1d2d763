/* Calls and real commands over the last quarter of an hour. It sets no timer, so an idle proxy sleeps.
 */
#ifndef QSHIELD_HTTP_ACTIVITY_H
#define QSHIELD_HTTP_ACTIVITY_H

#include "proxy/cache/model/stats.h"

#include <jansson.h>

enum { ACTIVITY_STEPS = 90, ACTIVITY_STEP_SECONDS = 10 };

typedef struct {
    uint64_t calls;
    uint64_t real_commands;
    uint64_t job_list_commands;
} Totals;

/* {0} is valid. */
typedef struct {
    int64_t step;                    /* the current one, counted from the boot */
    Totals at_start[ACTIVITY_STEPS]; /* a ring, by step */
} Activity;

/* Call it before anything is counted at this moment. */
void activity_advance(Activity *activity, const Stats *stats, Moment now);
json_t *activity_json(const Activity *activity, const Stats *stats);

#endif
