/* What the routes about jobs share. */
#ifndef QSHIELD_HTTP_ASKING_H
#define QSHIELD_HTTP_ASKING_H

#include "proxy/cache/job_sources.h"
#include "proxy/http/core/exchange.h"

/* The qshield command's own for a private route, which then adds its `operands`; else REST's. Release it. */
JobSources *job_sources_of(const Exchange *exchange, Words *operands);
/* Adds the members `age`, `stale` and `problem` of a JSON object. */
void add_freshness(Buffer *json, const JobLookup *look);

/*
 * Work on the store that is too long for the event loop. It is the start of a struct that the worker has to
 * itself until `is_done`, and that outlives the exchange if the client hangs up.
 */
typedef struct Errand Errand;
struct Errand {
    void (*work)(Errand *errand, Store *store); /* in a transaction */
    void (*release)(Errand *errand);            /* what the struct holds */
    bool writes;

    bool is_running;
    bool is_done;
    bool has_failed;
    Exchange *exchange;
};

/* Wakes the exchange when it is done. */
void errand_start(Errand *errand, Exchange *exchange);
/* Frees it, now or once it is done. */
void errand_drop(Errand *errand);

#endif
