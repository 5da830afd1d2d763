/* What REST says of the stored jobs. These functions read in the caller's transaction, on any thread. */
#ifndef QSHIELD_HTTP_LISTING_H
#define QSHIELD_HTTP_LISTING_H

#include "proxy/cache/model/sources.h"

enum { USUAL_PAGE_JOBS = 1000, MOST_PAGE_JOBS = 10000, LONGEST_FILTER = 1024 };

/* {0} selects the first page of all jobs. */
typedef struct {
    unsigned given; /* a bit for each parameter */
    unsigned states;
    Buffer queue;
    Buffer name;
    Buffer id;
    size_t limit;
    const Dialect *cursor_dialect;
    JobKey cursor_key;
} Selector;

/* Takes one parameter of a query. If it is bad, `problem` says why and names it. */
bool selector_add(Selector *selector, const char *name, Bytes value, Buffer *problem);
/* JOB_NONE if it is not an id. */
JobKey key_of_id(const Dialect *dialect, Bytes id);
/* Whether any of the schedulers could have a job of this id. */
bool is_job_id(const Sources *sources, Bytes id);
void selector_release(Selector *selector);

/* These add members to a JSON object, without the braces. */
void add_job_list(Buffer *json, Store *store, const Sources *sources, const Selector *selector);
void add_summary(Buffer *json, Store *store, const Sources *sources);

typedef enum { ONE_JOB_FOUND, ONE_JOB_IS_ARRAY, ONE_JOB_MISSING } OneJob;

OneJob add_one_job(Buffer *json, Store *store, const Sources *sources, Bytes id);

/* Adds the counts of all sources to `counts`. */
void count_jobs(Store *store, const Sources *sources, size_t counts[JOB_STATE_COUNT]);

#endif
