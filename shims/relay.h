/* Runs a submit or a change exactly once, with no deadline, and marks it before the caller can know of it. */
#ifndef QSHIELD_SHIMS_RELAY_H
#define QSHIELD_SHIMS_RELAY_H

#include <stdbool.h>

/* Both end as the real command did: with its exit status, or by its signal. argv[0] is the command's name. */
_Noreturn void relay_submit(const char *real_path, char *const *argv);
_Noreturn void relay_change(const char *real_path, char *const *argv);

/* Whether stdout and stderr lead to the same pipe, file or terminal. */
bool streams_share_destination(void);

#endif
