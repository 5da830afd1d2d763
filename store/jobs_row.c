#include "store/jobs_row.h"

#include "common/memory.h"

static const size_t TEXT_OFFSETS[] = {
    offsetof(JobInfo, id),          offsetof(JobInfo, name),         offsetof(JobInfo, user),
    offsetof(JobInfo, queue),       offsetof(JobInfo, native_state), offsetof(JobInfo, hosts),
    offsetof(JobInfo, reason),      offsetof(JobInfo, cluster),      offsetof(JobInfo, stdout_path),
    offsetof(JobInfo, stderr_path), offsetof(JobInfo, work_dir)};

enum { TEXT_COUNT = COUNT_OF(TEXT_OFFSETS), FIRST_TEXT_COLUMN = JOB_COLUMN_COUNT - TEXT_COUNT };

const RecordLayout JOB_LAYOUT = {sizeof(JobInfo), TEXT_OFFSETS, TEXT_COUNT};

static Bytes *text_of(JobInfo *job, int index)
{
    return (Bytes *)((char *)job + TEXT_OFFSETS[index]);
}

JobState state_from_row(sqlite3_stmt *row, int column)
{
    int state = sqlite3_column_int(row, column);
    return state >= 0 && state < JOB_STATE_COUNT ? (JobState)state : JOB_ENDED;
}

JobInfo job_from_row(sqlite3_stmt *row)
{
    int outcome = sqlite3_column_int(row, 6);
    JobInfo job = {
        .key = sqlite3_column_int64(row, 0),
        .state = state_from_row(row, 1),
        .has_exit_status = sqlite3_column_type(row, 2) != SQLITE_NULL,
        .exit_status = sqlite3_column_int(row, 2),
        .submit_time = sqlite3_column_int64(row, 3),
        .start_time = sqlite3_column_int64(row, 4),
        .end_time = sqlite3_column_int64(row, 5),
        .outcome = outcome >= 0 && outcome < JOB_OUTCOME_COUNT ? (JobOutcome)outcome : OUTCOME_UNKNOWN,
        .signal = sqlite3_column_int(row, 7),
        .stuck = sqlite3_column_int(row, 8),
        .awaits_person = sqlite3_column_int(row, 9),
        .resources = {sqlite3_column_int64(row, 10), sqlite3_column_int64(row, 11),
                      sqlite3_column_int64(row, 12), sqlite3_column_int64(row, 13),
                      sqlite3_column_int64(row, 14), sqlite3_column_int64(row, 15)},
    };
    for (int i = 0; i < TEXT_COUNT; i++)
        *text_of(&job, i) = sql_bytes(row, FIRST_TEXT_COLUMN + i);
    return job;
}

void job_keep_texts(JobInfo *job, Buffer *storage)
{
    buffer_set(storage, bytes_of(""));
    for (int i = 0; i < TEXT_COUNT; i++)
        buffer_add(storage, *text_of(job, i));
    const char *data = buffer_text(storage);
    for (int i = 0; i < TEXT_COUNT; i++) {
        text_of(job, i)->data = data;
        data += text_of(job, i)->size;
    }
}

uint64_t job_hash(const JobInfo *job)
{
    const int64_t numbers[] = {
        job->state,        job->has_exit_status, job->has_exit_status ? job->exit_status : 0,
        job->submit_time,  job->start_time,      job->end_time,
        job->outcome,      job->signal,          job->stuck,
        job->awaits_person};
    uint64_t hash = bytes_hash((Bytes){(const char *)numbers, sizeof numbers}, 0);
    hash = bytes_hash((Bytes){(const char *)&job->resources, sizeof job->resources}, hash);
    for (int i = 0; i < TEXT_COUNT; i++)
        hash = bytes_hash(*(const Bytes *)((const char *)job + TEXT_OFFSETS[i]), hash);
    return hash << 2 | 2;
}
