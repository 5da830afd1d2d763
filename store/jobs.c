#include "store/jobs.h"

#include "common/memory.h"
#include "store/jobs_row.h"

KeyRange keys_meant_by(JobKey key)
{
    return job_is_task(key) ? (KeyRange){key, key} : (KeyRange){job_family(key), key | JOB_SLOT_MASK};
}

JobState state_from_row(sqlite3_stmt *row, int column)
{
    int state = sqlite3_column_int(row, column);
    return state >= 0 && state < JOB_STATE_COUNT ? (JobState)state : JOB_ENDED;
}

JobInfo job_from_row(sqlite3_stmt *row)
{
    return (JobInfo){
        .key = sqlite3_column_int64(row, 0),
        .state = state_from_row(row, 1),
        .has_exit_status = sqlite3_column_type(row, 2) != SQLITE_NULL,
        .exit_status = sqlite3_column_int(row, 2),
        .submit_time = sqlite3_column_int64(row, 3),
        .start_time = sqlite3_column_int64(row, 4),
        .end_time = sqlite3_column_int64(row, 5),
        .id = sql_bytes(row, 6),
        .name = sql_bytes(row, 7),
        .user = sql_bytes(row, 8),
        .queue = sql_bytes(row, 9),
        .native_state = sql_bytes(row, 10),
        .hosts = sql_bytes(row, 11),
    };
}

void job_point_texts(JobInfo *job, const char *data)
{
    Bytes *texts[] = JOB_TEXTS(job);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        texts[i]->data = data;
        data += texts[i]->size;
    }
}

Moment store_job_list_stamp(Store *store, SourceId source)
{
    return sql_number(store, SQL(store, "SELECT stamp FROM source WHERE id = ?1", INTEGER(source)));
}

bool store_seeks_outcomes(Store *store, SourceId source, Moment since)
{
    return sql_number(store, SQL(store, "SELECT 1 FROM sought WHERE source = ?1 AND asked < ?2",
                                 INTEGER(source), INTEGER(since)));
}

void store_each_job(Store *store, SourceId source, const JobFilter *filter, JobVisitor *visit, void *context)
{
    sqlite3_stmt *row =
        SQL(store,
            "SELECT " JOB_COLUMNS " FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3 AND NOT hidden"
            "  AND (?4 = 0 OR ?4 >> state & 1) AND (?5 = '' OR queue = ?5) AND (?6 = '' OR name GLOB ?6)"
            "  ORDER BY key",
            INTEGER(source), INTEGER(filter->keys.first), INTEGER(filter->keys.last), INTEGER(filter->states),
            TEXT(filter->queue), TEXT(filter->name));
    for (bool wanted = true; wanted && sql_row(store, row);) {
        JobInfo job = job_from_row(row);
        wanted = visit(context, &job);
    }
}

bool store_find_job(Store *store, SourceId source, JobKey key, JobVisitor *visit, void *context)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT " JOB_COLUMNS " FROM job WHERE source = ?1 AND key = ?2 AND NOT hidden",
            INTEGER(source), INTEGER(key));
    if (!sql_row(store, row))
        return false;
    JobInfo job = job_from_row(row);
    visit(context, &job);
    return true;
}

void store_each_count(Store *store, SourceId source, CountVisitor *visit, void *context)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT queue, state, count FROM tally WHERE source = ?1 AND count > 0", INTEGER(source));
    while (sql_row(store, row))
        visit(context, sql_bytes(row, 0), state_from_row(row, 1), (size_t)sqlite3_column_int64(row, 2));
}

Progress store_progress(Store *store, SourceId source, KeyRange keys)
{
    Progress progress = {0};
    sqlite3_stmt *row = SQL(store, "SELECT state FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3",
                            INTEGER(source), INTEGER(keys.first), INTEGER(keys.last));
    while (sql_row(store, row))
        progress.counts[state_from_row(row, 0)]++;
    row = SQL(store,
              "SELECT since, asked FROM sought WHERE source = ?1 AND key BETWEEN ?2 AND ?3"
              "  ORDER BY since DESC, asked LIMIT 1",
              INTEGER(source), INTEGER(keys.first), INTEGER(keys.last));
    progress.seeking = sql_row(store, row);
    if (progress.seeking) {
        progress.sought_since = sqlite3_column_int64(row, 0);
        progress.asked = sqlite3_column_int64(row, 1);
    }
    return progress;
}
