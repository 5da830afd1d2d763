/* What the self-check has found out about a view. A slice is used only in a case that a real call has shown.
 */
#ifndef QSHIELD_CACHE_TRUST_H
#define QSHIELD_CACHE_TRUST_H

#include "proxy/cache/fetch/padding.h"
#include "proxy/cache/fetch/slice.h"
#include "proxy/cache/fetch/wording.h"

enum { TRUSTED_CASES = 128, REASON_BYTES = 400 };

/* Plain data, stored as it is. {0} trusts nothing. */
typedef struct {
    uint64_t cases[TRUSTED_CASES];
    uint64_t case_count;
    Padding padding;

    Wording wording;
    uint64_t worded_kind;   /* the kind of call that the wording is for, or 0 */
    uint64_t worded_number; /* the only job that it is proven for; 0 once a second has confirmed it */

    int64_t rejected_time; /* in seconds since the epoch */
    char reason[REASON_BYTES];
} Trust;

/* The kind of call and of answer that a slice stands for. */
typedef struct {
    uint64_t id;
    Padding padding;
    uint64_t lone_miss; /* nonzero for a call about one job that is not there */
    uint64_t number;    /* of that job */
} Case;

/* Puts the answer together from a complete slice, in the site's wording if that is known. */
Assembly trust_assemble(const Trust *trust, const Request *request, Slice *slice, Answer *answer, Case *met);
bool trust_covers(const Trust *trust, const Case *met);

void trust_accept(Trust *trust, const Case *met);
/* Takes the real answer as the site's words for a lone miss. False if it cannot be that. */
bool trust_learn(Trust *trust, const Case *met, const Whole *real);
/* For an hour, after which the view starts afresh. */
void trust_reject(Trust *trust, const char *reason);
bool trust_is_rejected(const Trust *trust);

/* Both inside a transaction. */
bool trust_load(Trust *trust, Store *store, uint64_t view);
void trust_store(const Trust *trust, Store *store, uint64_t view);

#endif
