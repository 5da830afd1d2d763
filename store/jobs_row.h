/* A JobInfo as columns, which the tables of jobs and of events share. */
#ifndef QSHIELD_STORE_JOBS_ROW_H
#define QSHIELD_STORE_JOBS_ROW_H

#include "common/job.h"
#include "store/sql.h"

#define JOB_COLUMNS                                                                                          \
    "key, state, exit_status, submit_time, start_time, end_time, id, name, user, queue, native_state, hosts"
#define JOB_PLACES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
#define JOB_VALUES(job)                                                                                      \
    INTEGER((job)->key), INTEGER((job)->state),                                                              \
        (job)->has_exit_status ? INTEGER((job)->exit_status) : NO_VALUE, INTEGER((job)->submit_time),        \
        INTEGER((job)->start_time), INTEGER((job)->end_time), TEXT((job)->id), TEXT((job)->name),            \
        TEXT((job)->user), TEXT((job)->queue), TEXT((job)->native_state), TEXT((job)->hosts)
#define JOB_TEXTS(job)                                                                                       \
    {                                                                                                        \
        &(job)->id, &(job)->name, &(job)->user, &(job)->queue, &(job)->native_state, &(job)->hosts           \
    }

enum { JOB_COLUMN_COUNT = 12 };

/* Reads a row that starts with JOB_COLUMNS. The texts are valid until the statement moves on. */
JobInfo job_from_row(sqlite3_stmt *row);
/* Points the texts at `data`, which holds them one after the other. */
void job_point_texts(JobInfo *job, const char *data);
/* A column that holds a state, whatever a damaged file has there. */
JobState state_from_row(sqlite3_stmt *row, int column);

#endif
