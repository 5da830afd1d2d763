/*
 * The journal in which shims note submits and changes, proxy or no proxy. Whoever cannot append to it
 * removes it, which takes no disk space: a proxy that finds its journal gone distrusts all it has.
 */
#ifndef QSHIELD_COMMON_MARKS_H
#define QSHIELD_COMMON_MARKS_H

#include "common/buffer.h"
#include "common/limits.h"

#define MARK_LARGEST_PAYLOAD (1 * MIB)
/* In `shared_dir`. It gets new content with each submit or change, for the proxies of other hosts. */
#define SHARED_CHANGE_FILE "changed"

/* Stored by value: add at the end only. */
typedef enum {
    MARK_ANCHOR,        /* the proxy's own, so that it can recognise the file again */
    MARK_SUBMIT_OUTPUT, /* the payload is lines of stdout that the caller is about to see */
    MARK_SUBMIT_END,    /* the payload is the last line, if it had no newline */
    MARK_CHANGE,        /* the payload is the arguments, each ending in a NUL */
    MARK_CHANGE_ALL,
    MARK_SUBMIT_BEGAN,  /* by a command whose job id the shim will not see, such as srun */
    MARK_SUBMIT_WAITED, /* a submit that may have waited for its job has returned; the payload is how stdout
                           began */
    MARK_JOBS,          /* expires listings and these jobs; the payload is their JobKeys */
    MARK_EXPIRE,        /* as `qshield refresh`: a listing went round the proxy */
} MarkKind;

typedef struct {
    MarkKind kind;
    uint64_t cluster;
    uint64_t nonce;
    Bytes command;
    Bytes payload;
} Mark;

/* Appends the mark with a new nonce, in one write. */
bool mark_write(int fd, const Mark *mark);
/* For shims. Never fails: see above. */
void mark_leave(const Mark *mark);
/* For a shim that will leave no mark of what it does. It makes no runtime directory. */
void marks_discard(void);

typedef enum { MARK_TAKEN, MARK_INCOMPLETE, MARK_GARBLED } MarkReading;

MarkReading mark_take(Bytes *rest, Mark *mark);

#endif
