/* A runtime directory with a store in it, and requests as shims send them. */
#ifndef QSHIELD_TESTS_CACHE_FIXTURE_H
#define QSHIELD_TESTS_CACHE_FIXTURE_H

#include "common/runtime.h"
#include "proxy/cache/model/request.h"
#include "store/store.h"
#include "tests/support/expect.h"
#include "tests/support/process.h"

typedef struct {
    Runtime runtime; /* also the working directory and SGE_ROOT */
    Store *store;
    Request *request;
} CacheFixture;

extern CacheFixture fixture;

void cache_set_up(void);
void cache_tear_down(void);

/* A Grid Engine call. It lasts until the next. */
const Request *request_for(const char *const *argv);
void write_to_file(const char *path, int flags, const char *text);

#endif
