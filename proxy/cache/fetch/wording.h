/* A site's own words for "no such job", as the self-check has heard them for a call about one job. */
#ifndef QSHIELD_CACHE_WORDING_H
#define QSHIELD_CACHE_WORDING_H

#include "proxy/dialects/answer.h"
#include "store/wholes.h"

enum { WORDING_BYTES = 512 };

/* Plain data. {0} is none. */
typedef struct {
    int status;
    char out[WORDING_BYTES]; /* both with a mark in place of the job's number */
    char err[WORDING_BYTES];
} Wording;

/* False if the answer is too long, or gives no sign of being about a missing job. */
bool wording_learn(const Whole *real, uint64_t number, Wording *wording);
void wording_say(const Wording *wording, uint64_t number, Answer *answer);

#endif
