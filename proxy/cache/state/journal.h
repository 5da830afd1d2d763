/* The proxy's end of the shims' journal. Whenever a mark may have been lost, it makes everything invalid. */
#ifndef QSHIELD_CACHE_JOURNAL_H
#define QSHIELD_CACHE_JOURNAL_H

#include "proxy/cache/state/invalidations.h"

#include <sys/stat.h>

typedef struct {
    int directory;
    int fd;           /* -1 while there is no file */
    struct stat read; /* the file as it was last read */
} Journal;

Journal journal_open(int runtime_directory);
/* Notes the marks that are new. Returns how many submits and changes have ended. */
unsigned journal_read(Journal *journal, Invalidations *invalidations);
void journal_close(Journal *journal);

#endif
