/* One run of a shim. */
#ifndef QSHIELD_SHIMS_SHIM_H
#define QSHIELD_SHIMS_SHIM_H

#include "common/commands.h"
#include "common/marks.h"
#include "shims/lookup.h"

typedef struct {
    const ShimmedCommand *command;
    RealProgram real;
    char **argv; /* argv[0] is the command's name */
    size_t arg_count;
} Shim;

const char *const *shim_args(const Shim *shim);
void shim_mark(const Shim *shim, MarkKind kind, Bytes payload);
_Noreturn void shim_become_real(const Shim *shim);
/* For a submit or change that no mark will tell of. */
_Noreturn void shim_become_real_unmarked(const Shim *shim);

/* Whether stdout and stderr lead to the same pipe, file or terminal. */
bool streams_share_destination(void);
bool streams_are_terminals(void);

#endif
