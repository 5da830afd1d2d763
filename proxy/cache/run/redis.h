/* One command to a Redis or Valkey server. The only code that needs hiredis. */
#ifndef QSHIELD_CACHE_REDIS_H
#define QSHIELD_CACHE_REDIS_H

#include "common/buffer.h"
#include "common/words.h"

/* Why this build can use no server at all, or NULL. */
extern const char *const REDIS_LACK;

/*
 * Connects to `address`, logs in and runs a command that returns an integer. On failure it adds the cause,
 * which never holds the password. No connection is kept: a site has more proxies than a server takes clients.
 */
bool redis_ask(const char *address, const Words *command, int64_t *result, Buffer *cause);
/* The same for a command that returns one string, which is added to `result`. */
bool redis_ask_text(const char *address, const Words *command, Buffer *result, Buffer *cause);

#endif
