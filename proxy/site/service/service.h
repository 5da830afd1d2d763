/* The site service's life, from its checks to its exit. docs/site-service.md describes it. */
#ifndef QSHIELD_SERVICE_SERVICE_H
#define QSHIELD_SERVICE_SERVICE_H

#include "common/buffer.h"

/* Runs until a signal ends it. `scheduler` may be NULL. False if it could not start, and `problem` says why.
 */
bool service_run(const char *scheduler, Buffer *problem);

#endif
