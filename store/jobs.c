#include "store/jobs.h"

#include "store/jobs_row.h"

KeyRange keys_meant_by(JobKey key)
{
    return job_is_task(key) ? (KeyRange){key, key} : (KeyRange){job_family(key), key | JOB_SLOT_MASK};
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

bool store_has_outcomes_due(Store *store, SourceId source, Moment since)
{
    return sql_number(
        store,
        SQL(store, "SELECT 1 FROM sought WHERE source = ?1 AND asked < ?2 AND ?2 - asked >= asked - since",
            INTEGER(source), INTEGER(since)));
}

void store_each_job(Store *store, SourceId source, const JobFilter *filter, JobVisitor *visit, void *context)
{
    sqlite3_stmt *row = SQL(
        store,
        "SELECT " JOB_COLUMNS " FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3 AND (?9 OR NOT hidden)"
        "  AND (?4 = 0 OR ?4 >> state & 1) AND (?5 = '' OR queue = ?5) AND (?6 = '' OR name GLOB ?6)"
        "  AND (?7 = 0 OR ?7 >> outcome & 1) AND (?8 = 0 OR ?8 >> stuck & 1)"
        "  AND (?10 = '' OR user = ?10) ORDER BY key",
        INTEGER(source), INTEGER(filter->keys.first), INTEGER(filter->keys.last), INTEGER(filter->states),
        TEXT(filter->queue), TEXT(filter->name), INTEGER(filter->outcomes), INTEGER(filter->stuck),
        INTEGER(filter->with_old), TEXT(filter->user));
    for (bool wanted = true; wanted && sql_row(store, row);) {
        JobInfo job = job_from_row(row);
        wanted = visit(context, &job);
    }
}

DetailsNeed store_first_job(Store *store, SourceId source, KeyRange keys, bool with_old, JobVisitor *visit,
                            void *context)
{
    sqlite3_stmt *row =
        SQL(store,
            "SELECT " JOB_COLUMNS ", details_need FROM job"
            "  WHERE source = ?1 AND key BETWEEN ?2 AND ?3 AND (?4 OR NOT hidden) ORDER BY key",
            INTEGER(source), INTEGER(keys.first), INTEGER(keys.last), INTEGER(with_old));
    if (!sql_row(store, row))
        return NEED_NONE;
    JobInfo job = job_from_row(row);
    visit(context, &job);
    DetailsNeed need = (DetailsNeed)sqlite3_column_int(row, JOB_COLUMN_COUNT);
    sqlite3_reset(row);
    return need;
}

void store_each_count(Store *store, SourceId source, CountVisitor *visit, void *context)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT queue, state, count FROM tally WHERE source = ?1 AND count > 0", INTEGER(source));
    while (sql_row(store, row))
        visit(context, sql_bytes(row, 0), state_from_row(row, 1), (size_t)sqlite3_column_int64(row, 2));
}

size_t store_count_stuck(Store *store, SourceId source)
{
    return (size_t)sql_number(
        store, SQL(store, "SELECT count(*) FROM job INDEXED BY job_stuck WHERE source = ?1 AND stuck",
                   INTEGER(source)));
}

Progress store_progress(Store *store, SourceId source, KeyRange keys)
{
    Progress progress = {0};
    sqlite3_stmt *row = SQL(store, "SELECT state, stuck FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3",
                            INTEGER(source), INTEGER(keys.first), INTEGER(keys.last));
    while (sql_row(store, row)) {
        progress.counts[state_from_row(row, 0)]++;
        progress.stuck += sqlite3_column_int(row, 1) != 0;
    }
    /* An outcome that the job list itself shows is beyond doubt. */
    row = SQL(store,
              "SELECT since, asked FROM sought LEFT JOIN job USING (source, key)"
              "  WHERE source = ?1 AND key BETWEEN ?2 AND ?3 AND (state IS NULL OR state = ?4 OR NOT outcome "
              "OR NOT listed)"
              "  ORDER BY since DESC, asked LIMIT 1",
              INTEGER(source), INTEGER(keys.first), INTEGER(keys.last), INTEGER(JOB_ENDED));
    progress.seeking = sql_row(store, row);
    if (progress.seeking) {
        progress.sought_since = sqlite3_column_int64(row, 0);
        progress.asked = sqlite3_column_int64(row, 1);
    }
    return progress;
}
