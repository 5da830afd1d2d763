/*
 * All that the cache knows of a scheduler. A dialect is a folder with a `commands.def` (see
 * common/commands.h), one Dialect, and a row in table.c.
 *
 * Its functions run on several threads at once: they keep no state, start no process and change neither
 * the environment nor the locale. Functions that take a Reader return only after reader_finish().
 */
#ifndef QSHIELD_DIALECTS_DIALECT_H
#define QSHIELD_DIALECTS_DIALECT_H

#include "proxy/dialects/answer.h"
#include "proxy/dialects/call.h"
#include "proxy/dialects/reader.h"

/* What a command's output is worth. Anything but VERDICT_DATA voids what was reported while reading it. */
typedef enum {
    /* Not understood: a usage error, unknown wording or layout. Callers get the real command's bytes. */
    VERDICT_DOUBTFUL,
    /* Recognised as complete and true. "No such job" in the known wording is data too. */
    VERDICT_DATA,
    /* An outage, or output that was cut off (always so for status -1). Callers get a safe answer. */
    VERDICT_FAILED,
    /* A failure known to pass within seconds: tried again a few times before it counts as one. */
    VERDICT_PASSING,
    /* This site refuses the bulk, job list or watch command as built: build it again with the next `variant`.
     */
    VERDICT_NEXT_VARIANT,
} Verdict;

typedef enum {
    KEEP_USUAL,
    KEEP_BRIEFLY, /* a half-filled accounting record: 2 s */
    KEEP_NEVER,   /* good only for callers that asked before the query began */
} Lifetime;

typedef enum {
    SHOWN_LIVE,
    SHOWN_ENDED,
    SHOWN_ABSENT,  /* denied by name */
    SHOWN_OMITTED, /* left out as no live job would be: it has ended, or there is no such job */
    SHOWN_UNSURE,
} Presence;

/* A part of a bulk command's output that is about one job or task. */
typedef struct {
    JobKey key;   /* the Operand.key that selects it; emit a piece twice if two ids do */
    JobKey job;   /* the task it is about, else equal to `key` */
    JobKey alias; /* another id by which a change command can name it; 0 if there is none */
    bool ended;   /* shows `job` as ended for good */
    bool mine;    /* belongs to the user; false if the layout does not say */
    Lifetime lifetime;
    Bytes tag;   /* whatever else assemble() needs, such as a state that the format hides */
    Bytes bytes; /* leave out what differs only by position, such as a separator between records */
} Piece;

/* Where cut() puts the parts. It may reuse its memory after each call. */
typedef struct Cutting Cutting;
struct Cutting {
    /* Whether the bulk command covers this key. In SCOPE_CLUSTER, pieces of other keys are dropped. */
    bool (*wants)(Cutting *cutting, JobKey key);
    void (*piece)(Cutting *cutting, const Piece *piece);
    /*
     * This job's text may imitate or cut short a record. It is left out of later bulk commands and cached
     * whole. In SCOPE_IDS the output is then dropped and the command run again without it; in the other
     * scopes only the pieces of suspects are dropped, so name every key that may have been touched.
     */
    void (*suspect)(Cutting *cutting, JobKey key);
    /* Whether piece() has had this key already. */
    bool (*has)(Cutting *cutting, JobKey key);
    /*
     * For the dialect to fill. A view that is fetched in parts keeps the header of the latest part that
     * had one, so leave it empty if the output had none. The footer stays with the keys of its own command.
     */
    Buffer header;
    Buffer footer;
    /* Records in the output, wanted or not. In SCOPE_CLUSTER it tells what the bulk command costs. */
    size_t record_count;
};

/* A piece as assemble() gets it. */
typedef struct {
    Piece piece;
    size_t operand; /* the index of the operand that selected it; repeated operands repeat their pieces */
    size_t rank; /* its place in the bulk output: among all if the call is `ordered`, else within its key */
} Selected;

/* Sorted by operand, then rank. An operand without a piece is proven absent. */
typedef struct {
    Bytes header;
    Bytes footer;
    Selected *pieces; /* assemble() may reorder them */
    size_t count;
    unsigned variant; /* of the bulk command */
    /* For each operand, whether its job is known to be or have been the user's. NULL if none is. */
    const bool *was_mine;
} Selection;

typedef enum {
    ASSEMBLED,
    NOT_SLICEABLE, /* these pieces cannot give the exact bytes: the call is cached whole */
} Assembly;

/* Where judge() reports what a whole answer shows. */
typedef struct Judging Judging;
struct Judging {
    /*
     * For a listing: each job in it. For a call with operands: each operand's `job`. One that is never
     * reported counts as SHOWN_UNSURE, and is then held to the rules for "no such job".
     */
    void (*shows)(Judging *judging, JobKey job, Presence presence);
    Lifetime lifetime;  /* starts as KEEP_USUAL */
    size_t jobs_loaded; /* optional: where one id makes the server load every task of an array */
    bool is_filtered;   /* by a site's or user's defaults, so that a listing may lack live jobs after all */
};

/* Where the job list's jobs go. A later report of the same key replaces an earlier one. */
typedef struct JobSink JobSink;
struct JobSink {
    void (*job)(JobSink *sink, const JobInfo *job);
};

/* An accounting file that grows by one line for each record. */
typedef struct {
    /* Adds the paths where it may be, likeliest first. */
    void (*paths)(const Invocation *invocation, Words *paths);
    /* False for a line that is not a record. `end_time` is in seconds since the epoch, or 0. */
    bool (*read_line)(Bytes line, uint64_t *number, int64_t *end_time);
} AccountingFormat;

/* `variant` starts at 0. Fills `command` for the first of the sorted `keys` and returns how many it took. */
typedef size_t BulkBuilder(const Invocation *invocation, const Call *call, unsigned variant,
                           const JobKey *keys, size_t key_count, Command *command);

typedef enum { QUERY_OWN, QUERY_BULK, QUERY_JOB_LIST, QUERY_WATCH } QueryKind;

/* What a query costs the server, in bytes moved. */
typedef struct {
    size_t fixed;
    size_t per_job;
    Scope loads; /* the jobs that the server touches, which may be more than the command prints */
} Tariff;

/* Estimates from above of the jobs that the scheduler holds; COUNT_UNKNOWN where it does not say. */
typedef struct {
    size_t own;
    size_t cluster;
} JobCounts;

#define COUNT_UNKNOWN SIZE_MAX

typedef struct {
    const char *name;  /* its folder */
    const char *title; /* for people */

    /* A command that names the product without asking a server. Equal probes run only once. */
    const char *probe_program;
    const char *probe_argument;
    /* On a match, sets `version` to one line that names product and version. */
    bool (*recognise)(Bytes out, Bytes err, int status, Buffer *version);

    /* Variables that can change the output; a trailing `*` matches any ending. NULL-terminated. */
    const char *const *output_variables;
    /* Exceptions to those patterns, such as what a scheduler sets anew for each job. May be NULL. */
    const char *const *idle_variables;
    /* Optional. Adds the paths of files that can change the output, whether they exist or not. */
    void (*output_files)(const Invocation *invocation, Words *paths);
    /* Optional. NAME=VALUE entries for every command that the proxy runs, so that an outage fails fast. */
    const char *const *query_environment;

    /* Whether a change command can name a job by another number than status calls do. */
    bool ids_have_aliases;

    /* Fills a zeroed `call`. */
    void (*classify)(const Invocation *invocation, Call *call);
    /* Reads the output of the caller's own command, whole or sliced. It need not read all of stdout. */
    Verdict (*judge)(const Invocation *invocation, const Call *call, Reader *reader, Judging *judging);

    /*
     * These two get some caller's call, but serve all callers of the view: they must depend on its `view`
     * and not on its operands. Outside SCOPE_IDS there are no keys.
     */
    BulkBuilder *bulk_command;
    Verdict (*cut)(const Invocation *invocation, const Call *call, unsigned variant, Reader *reader,
                   Cutting *cutting);
    Assembly (*assemble)(const Invocation *invocation, const Call *call, Selection *selection,
                         Answer *answer);
    /*
     * Optional. The self-check already lets digits differ. This names lines that may differ in other ways
     * or come and go between two calls, such as load figures and scheduling messages.
     */
    bool (*line_ticks)(const Call *call, Bytes line);

    /*
     * Adds the ids that a submit command's stdout shows. `output` is one or more lines of it; the last
     * may still be growing unless it ends in a newline, and then must not give a number that could grow.
     * Any scheduler that has a command of this name may have printed it.
     */
    void (*submitted_jobs)(const char *command, Bytes output, JobKeys *jobs);
    /* Adds the jobs that a change command names. False if it may touch others too. */
    bool (*changed_jobs)(const Invocation *invocation, JobKeys *jobs);

    /*
     * The job list: one cheap command for all of the user's live jobs, arrays task by task, and the ended
     * ones that the scheduler still lists. Here the invocation has no arguments, and its `user` is NULL for
     * everybody's jobs.
     */
    void (*job_list_command)(const Invocation *invocation, unsigned variant, Command *command);
    Verdict (*read_job_list)(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);
    /*
     * Optional. How jobs ended, for those that left the job list or whose exit status it does not show, and
     * for ids that it never had. Keys may be tasks; `call` is NULL. Jobs with no record yet are not reported.
     */
    BulkBuilder *outcome_command;
    Verdict (*read_outcomes)(const Invocation *invocation, Reader *reader, JobSink *sink);
    /* Optional. The user's jobs that ended after `since`, in seconds since the epoch, for read_outcomes(). */
    void (*history_command)(const Invocation *invocation, int64_t since, Command *command);
    /* The job list's variant 0 holds every job that ended lately, so none can come and go unseen. */
    bool lists_history;
    /*
     * Optional. Paths and resources of jobs that the scheduler still holds, where the job list leaves them
     * out. `call` is NULL. Jobs that are not found are not reported.
     */
    BulkBuilder *details_command;
    Verdict (*read_details)(const Invocation *invocation, Reader *reader, JobSink *sink);

    /*
     * Optional; without it the job list serves as the watch. The cheapest query for the states of the given
     * jobs, whoever owns them. The keys are plain, or arrays where ids spell those apart; `call` is NULL. The
     * reader reports every job and task that the scheduler holds, ended ones too, with `key`, the `state`
     * that the job list would give and, if they cost nothing, `awaits_person` and the times. A key that is
     * never reported counts as denied by name.
     */
    BulkBuilder *watch_command;
    Verdict (*read_watch)(const Invocation *invocation, unsigned variant, Reader *reader, JobSink *sink);

    /* Whether its variants above 0 load every job of the cluster, as a job list of all users would. */
    bool plainer_watch_loads_all;

    /* `call` is the caller's for QUERY_OWN and QUERY_BULK, and else NULL. */
    Tariff (*tariff)(const Invocation *invocation, const Call *call, QueryKind kind);
    /* Optional. A query whose cost does not grow with the jobs. `counts` starts as unknown. */
    void (*count_command)(const Invocation *invocation, Command *command);
    Verdict (*read_counts)(const Invocation *invocation, Reader *reader, JobCounts *counts);

    /* Reads an id as a user would type it. JOB_NONE if it is not one. */
    JobKey (*parse_id)(Bytes id);

    /* Optional; needed by commands that are `fed_by_accounting_file`. */
    const AccountingFormat *accounting_file;
} Dialect;

/* In the order in which they are tried. NULL-terminated. */
extern const Dialect *const DIALECTS[];

const Dialect *dialect_named(const char *name);

/* The cache classifies and judges through these two. */
void dialect_classify(const Dialect *dialect, const Invocation *invocation, Call *call);
Verdict dialect_judge(const Dialect *dialect, const Invocation *invocation, const Call *call, Reader *reader,
                      Judging *judging);

#endif
