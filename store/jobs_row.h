/* A JobInfo as columns, which the tables of jobs and of events share. */
#ifndef QSHIELD_STORE_JOBS_ROW_H
#define QSHIELD_STORE_JOBS_ROW_H

#include "common/job.h"
#include "common/spool.h"
#include "store/sql.h"

#define JOB_COLUMNS                                                                                          \
    "key, state, exit_status, submit_time, start_time, end_time, outcome, signal, stuck, awaits_person,"     \
    "cpus, memory, time_limit, elapsed, cpu_time, peak_memory,"                                              \
    "id, name, user, queue, native_state, hosts, reason, cluster, stdout, stderr, work_dir"
#define JOB_PLACES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
#define JOB_VALUES(job)                                                                                      \
    INTEGER((job)->key), INTEGER((job)->state),                                                              \
        (job)->has_exit_status ? INTEGER((job)->exit_status) : NO_VALUE, INTEGER((job)->submit_time),        \
        INTEGER((job)->start_time), INTEGER((job)->end_time), INTEGER((job)->outcome),                       \
        INTEGER((job)->signal), INTEGER((job)->stuck), INTEGER((job)->awaits_person),                        \
        INTEGER((job)->resources.cpus), INTEGER((job)->resources.memory_bytes),                              \
        INTEGER((job)->resources.time_limit_seconds), INTEGER((job)->resources.elapsed_seconds),             \
        INTEGER((job)->resources.cpu_milliseconds), INTEGER((job)->resources.peak_memory_bytes),             \
        TEXT((job)->id), TEXT((job)->name), TEXT((job)->user), TEXT((job)->queue),                           \
        TEXT((job)->native_state), TEXT((job)->hosts), TEXT((job)->reason), TEXT((job)->cluster),            \
        TEXT((job)->stdout_path), TEXT((job)->stderr_path), TEXT((job)->work_dir)

enum { JOB_COLUMN_COUNT = 27 };

/* Its texts are in the order of their columns. */
extern const RecordLayout JOB_LAYOUT;

/* Reads a row that starts with JOB_COLUMNS. The texts are valid until the statement moves on. */
JobInfo job_from_row(sqlite3_stmt *row);
/* A column that holds a state, whatever a damaged file has there. */
JobState state_from_row(sqlite3_stmt *row, int column);
/* Copies the job's texts to `storage`, and points the job there. */
void job_keep_texts(JobInfo *job, Buffer *storage);
/* Of all members but the key. Never 0, and its lowest bit is free. */
uint64_t job_hash(const JobInfo *job);

#endif
