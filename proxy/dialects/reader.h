/* A real command's output, read as it comes, so that a dialect cuts 300 MB in a few kB of memory. */
#ifndef QSHIELD_DIALECTS_READER_H
#define QSHIELD_DIALECTS_READER_H

#include "common/buffer.h"

/* How a command ended. */
typedef struct {
    Bytes errors; /* all of stderr */
    int status;   /* the exit status, or -1 if it was killed, timed out or passed a limit */
} Ending;

typedef struct {
    /* Returns the next bytes of stdout, valid until the next call; empty at the end. */
    Bytes (*more)(void *source);
    /* Called after the end of stdout. */
    Ending (*end)(void *source);
    void *source;

    Bytes unread;
    Buffer joined;
    Bytes last_line;
    bool repeat;
    bool drained;
    bool overlong;
} Reader;

/*
 * The next line of stdout, with its newline if it has one, valid until the next call. A line past
 * LIMIT_RECORD_BYTES ends the output and makes the status -1.
 */
bool reader_line(Reader *reader, Bytes *line);
/* The same with another last byte, for output whose lines have no bound. */
bool reader_until(Reader *reader, char end, Bytes *part);
/* Makes reader_line() give its last line again. */
void reader_unread(Reader *reader);
/* Skips what is left of stdout and waits for the end. May be called again. */
Ending reader_finish(Reader *reader);
void reader_release(Reader *reader);

#endif
