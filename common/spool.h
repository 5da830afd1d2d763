/*
 * Records set aside in a nameless file while a command runs, and replayed once it is judged. So no
 * transaction is open while the scheduler works, and its output is never all in memory.
 *
 * A record is a struct of a fixed size, the head, and the contents of some of the head's Bytes members.
 */
#ifndef QSHIELD_COMMON_SPOOL_H
#define QSHIELD_COMMON_SPOOL_H

#include "common/buffer.h"

#include <stdio.h>

typedef struct {
    size_t head_size;
    const size_t *text_offsets; /* of the Bytes members whose contents are kept */
    size_t text_count;
} RecordLayout;

typedef struct {
    const RecordLayout *layout;
    char *directory;
    FILE *file; /* made for the first record */
    size_t count;
    size_t replayed;
    Buffer texts; /* of the record that was replayed last */
    int error;    /* the errno value of the first failure; after one, nothing is added or replayed */
} Spool;

/* `layout` must outlive the spool. */
Spool spool_open(const char *directory, const RecordLayout *layout);
void spool_add(Spool *spool, const void *head);
/*
 * Gives the records in order, each valid until the next call; add none after the first. False at the end, and
 * after a failure, which `error` tells apart.
 */
bool spool_next(Spool *spool, void *head);
/* Also for {0}. */
void spool_release(Spool *spool);

#endif
