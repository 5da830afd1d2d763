/* What a token is spent on, and the limit that withholds it. */
#ifndef QSHIELD_CACHE_SPENDING_H
#define QSHIELD_CACHE_SPENDING_H

#include <stdbool.h>

typedef enum {
    SPEND_NEED,    /* a caller has no safe answer: `pass_rate` and `pass_burst` */
    SPEND_RENEWAL, /* renews a safe answer: `rate` and `burst`, then what needs can spare */
    SPEND_WATCH,   /* looks early for changes: the same buckets, but it leaves some tokens for renewals */
    SPEND_SUBMIT,  /* a submit: the site's `max_submit_rate` and `max_submit_burst`, and nothing else */
} Spending;

enum { SPENDINGS = SPEND_SUBMIT + 1 };

/* A limit as a person is told of it: "your pass_rate of 300 a minute". */
typedef struct {
    const char *name; /* of the setting; NULL for no limit */
    double per_minute;
    bool is_of_site;
} Limit;

#endif
