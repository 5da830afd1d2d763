/* What a command writes, in the order it writes it, and its exit status. */
#ifndef QSHIELD_DIALECTS_ANSWER_H
#define QSHIELD_DIALECTS_ANSWER_H

#include "common/buffer.h"

/* Where stdout and stderr go. That decides their order when they share a destination. */
typedef enum { STREAMS_APART, STREAMS_ONE_FILE, STREAMS_ONE_TERMINAL } Streams;

/* {0} is an empty answer with status 0, for STREAMS_APART. */
typedef struct {
    Streams streams;
    Buffer out;
    Buffer err;
    int status;

    Buffer mixed;   /* both streams as one destination gets them, less the stdout that is held back */
    size_t flushed; /* how much of `out` is in `mixed` */
} Answer;

/* Call these in the order in which the real program prints: stdio's buffering is modelled here. */
void answer_out(Answer *answer, Bytes bytes);
void answer_err(Answer *answer, Bytes bytes);
void answer_outf(Answer *answer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void answer_errf(Answer *answer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Where the real program calls fflush(stdout). */
void answer_flush(Answer *answer);

/* What `2>&1` gives once the program has ended. Only for an answer whose streams are not apart. */
Bytes answer_mixed(Answer *answer);
/* Empties it, keeping `streams`. */
void answer_release(Answer *answer);

#endif
