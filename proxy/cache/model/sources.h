/* The schedulers that one environment leads to. */
#ifndef QSHIELD_CACHE_SOURCES_H
#define QSHIELD_CACHE_SOURCES_H

#include "proxy/dialects/dialect.h"
#include "store/jobs.h"

enum { MOST_SOURCES = 8 };

typedef struct {
    SourceId id;
    const Dialect *dialect;
} Source;

/* In the order of DIALECTS. Plain data, so it can be copied to another thread. */
typedef struct {
    Source items[MOST_SOURCES];
    size_t count;
} Sources;

#endif
