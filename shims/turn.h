/* Waits for the budget with no proxy, through `qshield pass MODE PARENT COMMAND ARGUMENT...`. */
#ifndef QSHIELD_SHIMS_TURN_H
#define QSHIELD_SHIMS_TURN_H

#include "shims/shim.h"
#include "shims/spawn.h"

#define PASS_CALL "--call"
#define PASS_IF_NO_WAIT "--try"
#define PASS_ITERATION "--again" /* of a command that repeats by itself */
#define PASS_SUBMIT "--submit"

/* What the helper prints. With TURN_UNKNOWN it has failed, and the real command runs all the same. */
typedef enum { TURN_UNKNOWN, TURN_RUN = 'r', TURN_CHANGE = 'c', TURN_WOULD_WAIT = 'w' } Turn;

Helper turn_ask(const Shim *shim, const char *mode);
Turn turn_await(const Helper *helper);
/* Both of the above. */
Turn turn_take(const Shim *shim, const char *mode);

#endif
