/* What the output of a submit or change tells a shim, which knows no more of it than commands.def says. */
#ifndef QSHIELD_SHIMS_TRANSCRIPT_H
#define QSHIELD_SHIMS_TRANSCRIPT_H

#include "common/buffer.h"

/* Start with only `command` set. */
typedef struct {
    const char *command;
    Buffer lines;    /* of stdout: the latest part, after the unfinished line before it */
    size_t offered;  /* how much was worth a mark */
    bool is_past_id; /* the rest may be the job's own output */
    Buffer opening;  /* the first of what was worth a mark */
    Buffer errors;   /* how stderr began */
} Transcript;

/* Takes the next part of a submit's stdout. Returns the lines to mark, or nothing if none can hold an id. */
Bytes transcript_add_output(Transcript *transcript, Bytes output, bool on_terminal);
/* The last line with a newline added, if it had none and can hold an id. */
Bytes transcript_finish(Transcript *transcript);
void transcript_add_errors(Transcript *transcript, Bytes errors);
/*
 * For a command that failed: whether it cannot have reached a server. After a timeout it may have. `args` are
 * those of a change, and NULL for a submit.
 */
bool transcript_shows_unreached(const Transcript *transcript, const char *const *args);

#endif
