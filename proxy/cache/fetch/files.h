/*
 * Small files that shape answers and may be on a network: the settings, a scheduler's default options, and
 * the file by which other hosts announce their submits. Workers read them; a caller waits for that, but not
 * long.
 */
#ifndef QSHIELD_CACHE_FILES_H
#define QSHIELD_CACHE_FILES_H

#include "proxy/cache/fetch/cluster.h"

typedef struct {
    uint64_t digest; /* of the files as they were last read; 0 if none exists */
    /*
     * NULL unless they are being read for a caller who arrived then. The deadline counts from the task, so
     * that a file that hangs delays only the first few callers.
     */
    Entry *entry;
    Moment deadline;
} FileCheck;

FileCheck files_of_settings(const Fetcher *fetcher, SettingsSources *sources, Moment arrived);
FileCheck files_of_dialect(const Fetcher *fetcher, const Request *request, Moment arrived);
/* Content that it has not seen, or cannot read in time, counts as a submit, which makes listings invalid. */
FileCheck files_of_other_hosts(const Fetcher *fetcher, const char *shared_dir, Moment arrived);

/* Changes when one of the files does; 0 if none exists. It may block. */
uint64_t files_digest(const Words *paths);

#endif
