/* Runs a submit or a change exactly once, with no deadline, and marks it before the caller can know of it. */
#ifndef QSHIELD_SHIMS_RELAY_H
#define QSHIELD_SHIMS_RELAY_H

#include "shims/shim.h"

/* Each ends as the real command did: with its exit status, or by its signal. */
_Noreturn void relay_submit(const Shim *shim);
_Noreturn void relay_interactive(const Shim *shim);
_Noreturn void relay_change(const Shim *shim);

#endif
