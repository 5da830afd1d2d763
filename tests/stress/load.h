/* Steady submit-and-poll load through the shims, with every call kept for later judgement. */
#ifndef QSHIELD_STRESS_LOAD_H
#define QSHIELD_STRESS_LOAD_H

#include "tests/system/standin_session.h"

typedef enum { ASK_SUBMIT, ASK_CHANGE, ASK_JOB, ASK_LISTING, ASK_ACCOUNTING, ASK_UNCACHED } Ask;

typedef struct {
    Ask ask;
    uint64_t number; /* 0 if the call is about no one job, or a submit failed */
    Ran ran;
} Observation;

typedef struct {
    Observation *items;
    size_t count;
    size_t capacity;
} Observations;

void load_start(void);
/* Waits for the calls under way. */
Observations load_stop(void);

#endif
