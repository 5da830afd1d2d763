/* Commands that repeat by themselves, such as `squeue -i 1`. Each iteration is paid from the budget. */
#ifndef QSHIELD_SHIMS_ITERATE_H
#define QSHIELD_SHIMS_ITERATE_H

#include "common/clock.h"
#include "shims/shim.h"

/* 0 for a call that does not repeat. */
Duration iteration_period(const char *command, const char *const *args);
/* Runs the real command, which prints what it always does, and holds it in its sleep while there is no token.
 */
_Noreturn void relay_iterations(const Shim *shim, Duration period);

#endif
