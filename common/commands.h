/*
 * The commands that have a shim. The shim must tell a submit from a status call with no proxy to ask, so each
 * dialect lists its commands in `commands.def`, one to a line, and the Makefile joins those files:
 *
 *   STATUS(sge, qstat)                  asks the proxy
 *   SUBMIT(sge, qsub)                   runs at once; the ids on its stdout are marked
 *   INTERACTIVE(slurm, srun)            a submit that keeps its streams; its start and end are marked
 *   CHANGE(sge, qdel)                   runs at once; its arguments are marked
 *   MIXED(slurm, scontrol, "show ping") asks the proxy if an argument abbreviates one of these words, and
 *                                       is a change otherwise
 *
 * These are generic: the dialect needs no code for them.
 *
 *   CHANGE_ALL(sge, qrdel)              runs at once, and expires everything
 *   QUERY(slurm, sprio, JOBS)           cached whole; it shows JOBS, NO_JOBS or ACCOUNTING
 *   QUERY_OR_CHANGE(slurm, sacctmgr, ACCOUNTING, "show list", "npM: --*")
 *       a QUERY if its first operand matches one of the patterns ("" for any or none) and each option is
 *       among the getopt letters or matches a pattern that starts with a dash; a CHANGE_ALL otherwise
 *
 * The other rows are the traits below.
 */
#ifndef QSHIELD_COMMON_COMMANDS_H
#define QSHIELD_COMMON_COMMANDS_H

#include "common/bytes.h"

typedef enum { ROLE_STATUS, ROLE_SUBMIT, ROLE_INTERACTIVE, ROLE_CHANGE, ROLE_MIXED } Role;
typedef enum { SHOWS_NO_JOBS, SHOWS_JOBS, SHOWS_ACCOUNTING } Shows;

typedef struct {
    const char *dialect;
    const char *name;
    Role role;
    const char *status_verbs;
    bool is_generic;
    Shows shows; /* these two are for generic commands */
    const char *status_options;
} ShimmedCommand;

/* Ends in {0}. */
extern const ShimmedCommand SHIMMED_COMMANDS[];

/* `dialect` may be NULL for any. */
const ShimmedCommand *shimmed_command(const char *dialect, const char *name);
/* Whether a ROLE_MIXED command with these NULL-terminated arguments may be a status call. */
bool may_be_status_call(const ShimmedCommand *command, const char *const *args);

typedef enum {
    TRAIT_CLUSTER,      /* a variable that chooses the cluster */
    TRAIT_KNOWN_BY,     /* a program that no other scheduler has, nor imitates */
    TRAIT_HELP,         /* an argument that, on its own, asks for help or the version */
    TRAIT_JOB_VARIABLE, /* holds the id of the job that a process belongs to */
    TRAIT_RUN_VARIABLE, /* tells apart the tasks and runs of one job */
    TRAIT_HOOK,         /* how an entry in the environment of a prolog or the like starts */
    TRAIT_STEP,         /* inside a job, with this argument ("" for any), the command submits nothing */
    TRAIT_ITERATES,     /* the command repeats under -i; the text is its short options that take no value */
    TRAIT_ID_LINE,      /* in the line with a submit's id, after which the job's own output may follow */
    TRAIT_UNREACHED,    /* in the error of a command that could not connect */
} TraitKind;

typedef struct {
    TraitKind kind;
    const char *dialect;
    const char *command; /* NULL for all of the dialect's */
    const char *text;
} Trait;

/* Ends in one whose dialect is NULL. */
extern const Trait TRAITS[];

/*
 * The next trait of this kind after `trait`, or the first after NULL. A shim does not know its scheduler, so
 * it gets the traits of every dialect that has `command`.
 */
const Trait *next_trait(const Trait *trait, TraitKind kind, const char *command);
/* Whether the text of such a trait is somewhere in `output`. */
bool shows_trait(Bytes output, TraitKind kind, const char *command);
/* Whether the NULL-terminated arguments only ask for help or the version, whichever the scheduler is. */
bool only_asks_for_help(const char *command, const char *const *args);

/* Tells apart the clusters that one user works on, as job numbers mean something only within one. */
uint64_t cluster_of(const char *const *environment);

#endif
