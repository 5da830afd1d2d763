/* The rows of our own queries to squeue and sacct, each of which asks for some of the same fields. */
#ifndef QSHIELD_DIALECTS_SLURM_JOB_ROWS_H
#define QSHIELD_DIALECTS_SLURM_JOB_ROWS_H

#include "proxy/dialects/dialect.h"
#include "proxy/dialects/slurm/delimiter.h"

typedef enum {
    FIELD_RAW_ID,
    FIELD_ID,
    FIELD_STATE,
    FIELD_PRIORITY,
    FIELD_REASON,
    FIELD_NAME,
    FIELD_USER,
    FIELD_PARTITION,
    FIELD_HOSTS,
    FIELD_SUBMIT,
    FIELD_START,
    FIELD_END,
    FIELD_ELAPSED,
    FIELD_TIME_LIMIT,
    FIELD_WORK_DIR,
    FIELD_EXIT,
    FIELD_CLUSTER,
    FIELD_ALLOCATED,
    FIELD_REQUESTED,
    FIELD_STDOUT,
    FIELD_STDERR,
    FIELD_IS_BATCH,
    FIELD_BATCH_HOST,
    FIELD_RESTARTS,
    FIELD_CPU_TIME,
    FIELD_USAGE,
    FIELD_COUNT,
} JobField;

typedef enum { SPELL_SQUEUE_NAMES, SPELL_SQUEUE_LETTERS, SPELL_SACCT } Spelling;

/* A query has the fields up to `last` that its spelling has a word for. */
typedef struct {
    Spelling spelling;
    JobField last;
    bool without_logs;
    /* Others' text is in the rows. So squeue gets the secret delimiter, and sacct, which cannot, no such
     * field. */
    bool for_all_users;
} JobColumns;

/* A field that was not asked for, or for which Slurm printed one of its words for "none", is empty. */
typedef struct {
    Bytes fields[FIELD_COUNT];
} JobRow;

typedef struct {
    Reader *reader;
    JobColumns columns;
    /* A header or a row has had our delimiter, so a wrapper has not replaced the format with its own. */
    bool in_our_format;
    Buffer text;
    Buffer cluster; /* of the last "CLUSTER:" line */
} JobRows;

/* The value of -O or -o, for the caller to free. */
char *job_columns_format(JobColumns columns);
/* Drops the caller's variables that filter or rearrange, and asks for times in seconds and uncut lists. */
void job_rows_set_environment(const Invocation *invocation, Command *command);

/* Skips headers, and the lines that a site's wrapper adds. The row is valid until the next call. */
RowOutcome job_rows_next(JobRows *rows, JobRow *row);
void job_rows_release(JobRows *rows);

#endif
