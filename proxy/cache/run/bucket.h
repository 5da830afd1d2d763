/* A token bucket in a file, which all of a user's processes on a host spend from. Use from one thread. */
#ifndef QSHIELD_CACHE_BUCKET_H
#define QSHIELD_CACHE_BUCKET_H

#include "common/clock.h"

#include <stdbool.h>

/* Stored as it is. */
typedef struct {
    double tokens;
    Moment counted; /* 0 for a bucket that was never used */
    Moment shared;  /* when the shared budget last let a command through */
    uint64_t checksum;
} Level;

typedef struct {
    const char *file;
    int runtime_directory; /* or -1 */
    bool is_of_site;       /* it is then in one place for the user, so another QSHIELD_DIR buys nothing */
    Level level;           /* stands in for a file that is lost or cannot be written */
    Moment read;
    int fd; /* while it is locked */
} Bucket;

/* It may differ from call to call, as a caller's variables do. */
typedef struct {
    double per_minute;
    double burst;
} Allowance;

/* Takes no lock, and reads the file ten times a second at most. */
double bucket_tokens(Bucket *bucket, Allowance allowance);
/* Brings `level` up to date, for the caller to change. */
void bucket_lock(Bucket *bucket, Allowance allowance);
void bucket_save_and_unlock(Bucket *bucket);

#endif
