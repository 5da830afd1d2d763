/* Tells which scheduler a real binary belongs to, by asking it. The finding is kept until the binary changes.
 */
#ifndef QSHIELD_CACHE_DETECT_H
#define QSHIELD_CACHE_DETECT_H

#include "proxy/cache/query.h"

enum { DETECTIONS_KEPT = 32, VERSION_SIZE = 160 };

typedef struct {
    uint64_t id;
    Moment until;
    const Dialect *dialect; /* NULL if none recognised it */
    char version[VERSION_SIZE];
} Detection;

/* {0} is valid. */
typedef struct {
    Detection kept[DETECTIONS_KEPT];
    size_t next;
} Detections;

/*
 * Classifies the request, or leaves it without a dialect if none fits, and returns NULL. While that is not
 * known yet, returns the subject to wait on.
 */
Subject *detect_dialect(Cache *cache, Request *request);

#endif
