/* The parameters of `GET /v1/jobs`, and the jobs that they select. */
#ifndef QSHIELD_HTTP_SELECTOR_H
#define QSHIELD_HTTP_SELECTOR_H

#include "proxy/cache/model/sources.h"

enum { USUAL_PAGE_JOBS = 1000, MOST_PAGE_JOBS = 10000, LONGEST_FILTER = 1024 };

/* {0} selects the first page of all jobs. */
typedef struct {
    unsigned given;  /* a bit for each parameter */
    unsigned states; /* these three as in JobFilter */
    unsigned outcomes;
    unsigned stuck;
    Buffer queue;
    Buffer user;
    Buffer step;
    Buffer name;
    Buffer id;
    size_t limit;
    const Dialect *cursor_dialect;
    JobKey cursor_key;
} Selector;

/* Takes one parameter of a query. If it is bad, `problem` says why and names it. */
bool selector_add(Selector *selector, const char *name, Bytes value, Buffer *problem);
void selector_release(Selector *selector);

/* Returns false to stop. The job is valid during the call. */
typedef bool SelectedVisitor(void *context, const Dialect *dialect, const JobInfo *job);

/* From the cursor on, in the caller's transaction. The limit is the visitor's business. */
void selector_each_job(const Selector *selector, Store *store, const Sources *sources, SelectedVisitor *visit,
                       void *context);

#endif
