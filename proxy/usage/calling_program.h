/* Which program made a call, for admins. */
#ifndef QSHIELD_USAGE_CALLING_PROGRAM_H
#define QSHIELD_USAGE_CALLING_PROGRAM_H

#include "common/runtime.h"

/* The name of a shim's parent; or if that is only the `sh -c` through which a tool runs commands, the tool's.
 */
ProcessName calling_program(pid_t parent);

#endif
