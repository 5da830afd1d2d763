/* Judges what callers saw by the stand-in's own history. */
#ifndef QSHIELD_STRESS_TRUTH_H
#define QSHIELD_STRESS_TRUTH_H

#include "tests/stress/load.h"

typedef struct {
    Moment from;
    Moment to;
} Span;

enum { MOST_SPANS = 1024 };

typedef struct {
    Span items[MOST_SPANS];
    size_t count;
} Spans;

/* What a scenario did that makes other answers right. */
typedef struct {
    Duration oldest_answer;
    Moment first_call; /* no answer can be older */
    Spans failures;    /* the real commands themselves failed */
    Spans rotations;   /* the accounting file was emptied */
    /* The proxy saw every answer, so a job that was shown gone may never come back. */
    bool ends_are_final;
} Allowances;

/* From `from` until now. */
void spans_add(Spans *spans, Moment from);
/* Prints the first few wrong answers, and returns how many there were. */
size_t count_wrong_answers(const Observations *observations, const Allowances *allowances);

#endif
