#ifndef QSHIELD_SHIMS_SPAWN_H
#define QSHIELD_SHIMS_SPAWN_H

#include "common/runtime.h"

/* The qshield command of the tree that this executable belongs to. */
bool find_qshield(char path[PATH_MAX]);

/*
 * Starts a proxy that shares no descriptor, terminal or working directory with the caller. After CLAIM_WON
 * the socket already listens, so there is nothing to wait for.
 */
Claim spawn_proxy(const Runtime *runtime);

#endif
