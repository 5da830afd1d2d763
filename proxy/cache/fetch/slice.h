/* The stored pieces that one call selects from its view, whatever their age. */
#ifndef QSHIELD_CACHE_SLICE_H
#define QSHIELD_CACHE_SLICE_H

#include "proxy/cache/model/request.h"
#include "proxy/cache/state/invalidations.h"
#include "store/views.h"

/* From best to worst. */
typedef enum {
    SLICE_COMPLETE,
    SLICE_SCATTERED, /* the call needs the scheduler's order, and the pieces are from several commands */
    SLICE_UNCOVERED,
    SLICE_IMPOSSIBLE, /* a job is suspect, or the answer too large */
} SliceState;

typedef struct {
    SliceState state;
    StoredView view;
    Selection selection;
    Moment *stamps; /* for each operand, of the query that covered it */
    /* Of the jobs that are not covered: */
    bool has_submitted;   /* one went through the shims */
    bool has_stranger;    /* one is not known as the user's */
    bool has_passed_over; /* one was known before a sweep of the user's jobs, which did not show it */

    bool *was_mine;
    Slot *slots; /* runs in step with the pieces */
    size_t capacity;
    size_t slot_capacity;
    Buffer contents;
    Buffer footer;
} Slice;

/* Inside a transaction. Only a complete slice has a selection. */
Slice slice_gather(Store *store, const Invalidations *invalidations, const Request *request);
void slice_release(Slice *slice);

#endif
