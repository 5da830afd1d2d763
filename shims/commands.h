/*
 * The commands that have a shim. The shim must tell a submit from a status call with no proxy to ask, so each
 * dialect lists its commands in `commands.def`, one to a line, and the Makefile joins those files:
 *
 *   STATUS(sge, qstat)                 asks the proxy
 *   SUBMIT(sge, qsub)                  runs at once; its stdout is noted
 *   CHANGE(sge, qdel)                  runs at once; its arguments are noted
 *   MIXED(slurm, scontrol, "show ping") asks the proxy if an argument abbreviates one of these words;
 *                                      else it is a change
 *   CLUSTER(sge, SGE_ROOT)             a variable that chooses the cluster
 */
#ifndef QSHIELD_SHIMS_COMMANDS_H
#define QSHIELD_SHIMS_COMMANDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { ROLE_STATUS, ROLE_SUBMIT, ROLE_CHANGE, ROLE_MIXED } Role;

typedef struct {
    const char *dialect;
    const char *name;
    Role role;
    const char *status_verbs;
} ShimmedCommand;

/* Ends in {0}. */
extern const ShimmedCommand SHIMMED_COMMANDS[];

/* `dialect` may be NULL for any. */
const ShimmedCommand *shimmed_command(const char *dialect, const char *name);
/* Whether a ROLE_MIXED command with these NULL-terminated arguments may be a status call. */
bool may_be_status_call(const ShimmedCommand *command, const char *const *args);
/* Tells apart the clusters that one user works on, as job numbers mean something only within one. */
uint64_t cluster_of(const char *const *environment);

#endif
