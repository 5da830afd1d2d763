/* A status call: the shim asks the proxy, and does as it is told. */
#ifndef QSHIELD_SHIMS_STATUS_H
#define QSHIELD_SHIMS_STATUS_H

#include "shims/policy.h"
#include "shims/shim.h"

_Noreturn void answer_status_call(const Shim *shim, Caching caching);

#endif
