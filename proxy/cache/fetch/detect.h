/* Tells which scheduler a real binary belongs to, by asking it. The finding is kept until the binary changes.
 */
#ifndef QSHIELD_CACHE_DETECT_H
#define QSHIELD_CACHE_DETECT_H

#include "proxy/cache/fetch/cluster.h"

enum { VERSION_SIZE = 160 };

typedef struct {
    const Dialect *dialect; /* NULL if none recognised it */
    char version[VERSION_SIZE];
} Product;

typedef struct {
    Entry entry;
    Product product;
} Detection;

/* The product is known unless the entry has a task to wait for. */
Detection *detect_product(const Fetcher *fetcher, const Requester *requester, Moment now);

#endif
