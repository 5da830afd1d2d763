/* One reading of the jobs that `qshield wait` names, and the queries that its open questions call for. */
#ifndef QSHIELD_HTTP_WAIT_SURVEY_H
#define QSHIELD_HTTP_WAIT_SURVEY_H

#include "proxy/cache/job_sources.h"

typedef struct {
    const char *const *ids;
    size_t id_count;
    Moment began;    /* the wait */
    Moment deadline; /* MOMENT_NEVER_DUE for none */
    bool is_first;   /* it then needs a write transaction, to note what is wanted */
    JobLookup look;
    Moment now;

    /* The results. */
    Buffer lines; /* those of wait_report.h, but for the first */
    JobDemand next;
    Moment due;
} Survey;

/* In a transaction, on any thread. */
void survey_take(Survey *survey, Store *store);

#endif
