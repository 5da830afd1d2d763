/* Answers that are cached whole. A large stdout is a file of its own, which is named after the stamp. */
#ifndef QSHIELD_STORE_WHOLES_H
#define QSHIELD_STORE_WHOLES_H

#include "common/job.h"
#include "store/store.h"

typedef struct {
    Moment stamp; /* 0 if there is none */
    unsigned lifetime;
    int status;
    bool lists_live_jobs; /* as read from the store */
    size_t file_size;     /* 0 if stdout is in `out` */
    Buffer presence;      /* a byte for each operand */
    Buffer out;
    Buffer err;
    Buffer mixed; /* what `2>&1` gave, if a caller needed that and both streams had something */
} Whole;

Whole store_whole(Store *store, uint64_t id);
/* `live` is the jobs that a listing shows as live, and their plain keys, sorted. */
void store_put_whole(Store *store, uint64_t id, const Whole *whole, const JobKeys *live);
/* How many of these jobs that listing shows as live. */
size_t store_whole_count_shown(Store *store, uint64_t id, const JobKeys *jobs);
/*
 * Keeps the newest, within all three bounds, and adds the stamps of those that have a file. The largest does
 * not count towards `bytes`, as one listing of a large cluster may pass it.
 */
void store_trim_wholes(Store *store, Moment before, size_t count, size_t bytes, JobKeys *files);
void whole_release(Whole *whole);

#endif
