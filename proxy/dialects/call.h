/* One run of a status command: what the caller typed, and what a dialect makes of it. */
#ifndef QSHIELD_DIALECTS_CALL_H
#define QSHIELD_DIALECTS_CALL_H

#include "common/job.h"
#include "common/words.h"

typedef struct {
    const char *command;     /* the name it was called by */
    const char *const *args; /* without that name */
    size_t arg_count;
    const char *const *environment; /* NULL-terminated */
    const char *user;               /* these two come from passwd */
    const char *home;
    const char *version; /* what the dialect's recognise() gave */
} Invocation;

typedef enum {
    CALL_PASS,   /* not understood, endless, or reads stdin or a relative path: the shim runs it, on budget */
    CALL_FREE,   /* help or version, which no server sees: the shim runs it at once */
    CALL_CHANGE, /* changes jobs: the shim runs it at once and leaves its mark */
    CALL_WHOLE,  /* cached as one answer, keyed by its arguments */
    CALL_SLICED, /* put together from its view; cached whole while that is not trusted */
} CallKind;

/* What a whole call that names no job shows. Submits, changes and ends expire all but the first. */
typedef enum {
    LISTS_NO_JOBS,
    LISTS_UNREAD_JOBS, /* jobs, in a layout from which judge() cannot tell their ids */
    LISTS_SOME_JOBS,   /* judge() reports each; a filter may hide live ones */
    LISTS_MY_JOBS,     /* judge() reports each; all of the user's live jobs, and nobody else's */
    LISTS_ALL_JOBS,    /* judge() reports each; all of the user's live jobs, and maybe others' */
} Listing;

/* What a view's bulk command selects. */
typedef enum {
    SCOPE_IDS,     /* the ids it is given */
    SCOPE_USER,    /* all of the user's jobs; other ids are cached whole */
    SCOPE_CLUSTER, /* everybody's jobs; run only when that beats single calls */
} Scope;

/* A job that the call names. */
typedef struct {
    JobKey key;  /* what the bulk command must cover: plain, unless the view is `keyed_by_task` */
    JobKey job;  /* a task, to get only the pieces about that task; else equal to `key` */
    Bytes typed; /* its spelling, inside the invocation's arguments */
} Operand;

/* {0} is a CALL_PASS. */
typedef struct {
    CallKind kind;
    Listing listing;
    /* Reads files, not the daemon: it spends no token, and two run at a time at most. */
    bool reads_files;
    /* Shows history. A missing record then lags, and does not mean that the job is gone. */
    bool accounting;
    /* Another cluster than the environment's, if the arguments name one (`-M lab`). Inside the arguments. */
    Bytes cluster;
    /* Every job named, in order and with repeats; for whole and passed calls too. */
    Operand *operands;
    size_t operand_count;
    size_t operand_capacity;
    /* The dialect's own notes on the call. They are not part of the view's identity. */
    unsigned options;

    /* The rest is for CALL_SLICED. Calls with the same program, `view` and environment share a view. */
    Words view;
    Scope scope;
    /* The bulk command takes tasks and arrays by their own ids, rather than by plain number. */
    bool keyed_by_task;
    /* Jobs appear in the scheduler's order, so their pieces must come from one bulk command. */
    bool ordered;
    /* A table of rows under one header. For the dialect's own use. */
    bool tabular;
} Call;

void call_add_operand(Call *call, JobKey key, JobKey job, Bytes typed);
void call_release(Call *call);

/* A real command that the proxy runs. {0} is valid. */
typedef struct {
    const char *program; /* found beside the caller's real binary; NULL for that binary itself */
    Words args;
    Words environment;           /* NAME=VALUE sets a variable and NAME alone removes it */
    bool reads_files;            /* as in Call; only read for outcome commands, which have no call */
    bool fed_by_accounting_file; /* stdin gets the accounting file's lines about the jobs asked for */
} Command;

void command_release(Command *command);

#endif
