/*
 * The SQLite store. A Store is one connection, for one thread at a time. Failures stick: the functions in
 * this folder do nothing after one, and store_end() reports it and undoes the transaction.
 */
#ifndef QSHIELD_STORE_STORE_H
#define QSHIELD_STORE_STORE_H

#include "common/buffer.h"
#include "common/clock.h"
#include "store/health.h"

/*
 * The first connection: creates or migrates the file, sets a damaged one aside, and forgets the moments of an
 * earlier boot. Never NULL; after a failure every transaction on it fails too.
 */
Store *store_prepare(const char *path, const char *boot_id);
/* A further connection. Never NULL. */
Store *store_connect(const char *path);
void store_close(Store *store);
/* Renames the file to PATH.damaged. No connection may be open. */
void store_set_aside(const char *path);

void store_begin_reading(Store *store);
/* Waits for other writers, so never on the event loop. */
void store_begin_writing(Store *store);
StoreHealth store_end(Store *store);
/* Changes when another connection has written. */
int64_t store_version(Store *store);

/* Gives the pages of dropped rows back to the file system. Inside a write transaction. */
void store_shrink(Store *store);
/* Empties the write-ahead log, which may hold dropped rows, unless somebody uses it. Outside a transaction.
 */
void store_empty_log(Store *store);

/* Single numbers, by name; 0 if never set. All are forgotten at a reboot. */
int64_t store_value(Store *store, const char *name);
void store_set_value(Store *store, const char *name, int64_t value);

/* Small things that outlast a reboot, by kind and key, such as a view's trust. */
typedef enum { MEMO_TRUST, MEMO_PROBE } MemoKind;

bool store_memo(Store *store, MemoKind kind, uint64_t key, int64_t written_after, Buffer *content);
void store_set_memo(Store *store, MemoKind kind, uint64_t key, Bytes content);
/* Keeps the newest `count`. */
void store_trim_memos(Store *store, size_t count);

#endif
