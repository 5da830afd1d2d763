#include "store/jobs_outcomes.h"

#include "store/jobs_merge.h"
#include "store/jobs_row.h"
#include "store/jobs_writer.h"

static bool has_jobs(Store *store, SourceId source, KeyRange keys)
{
    return sql_number(store, SQL(store, "SELECT 1 FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3",
                                 INTEGER(source), INTEGER(keys.first), INTEGER(keys.last)));
}

void store_seek_outcome(Store *store, SourceId source, JobKey key, Moment now)
{
    if (!has_jobs(store, source, (KeyRange){key, key}))
        start_seeking(store, source, key, now);
}

void store_seek_latest_outcome(Store *store, SourceId source, JobKey key, Moment now)
{
    store_seek_outcome(store, source, key, now);
    SQL_RUN(store,
            "INSERT OR IGNORE INTO sought SELECT source, key, ?3, 0 FROM job"
            "  WHERE source = ?1 AND key = ?2 AND NOT listed AND state != ?4",
            INTEGER(source), INTEGER(key), INTEGER(now), INTEGER(JOB_ENDED));
}

void store_seek_submitted(Store *store, const JobsUpdate *update, JobKey key, int64_t time)
{
    JobWriter writer = writer_begin(store, update, 0);
    JobRow old;
    if (writer_read(&writer, key, &old) && !old.listed && old.final_time < time) {
        JobInfo job = {.key = key, .id = old.job.id, .state = JOB_ENDED, .submit_time = time};
        writer_write(&writer, &old, &(JobRow){.job = job, .final_time = update->time});
        start_seeking(store, update->source, key, update->began);
    }
    writer_finish(&writer);
    store_seek_outcome(store, update->source, key, update->began);
}

void store_sought_jobs(Store *store, SourceId source, JobKeys *keys)
{
    sqlite3_stmt *row = SQL(store, "SELECT key FROM sought WHERE source = ?1 ORDER BY key", INTEGER(source));
    while (sql_row(store, row))
        keys_add(keys, sqlite3_column_int64(row, 0));
}

/* Whether accounting has had the time to write a later record than this query found. */
static bool is_past_lag(const JobWriter *writer, JobKey key)
{
    return !sql_number(
        writer->store,
        SQL(writer->store, "SELECT 1 FROM sought WHERE source = ?1 AND key = ?2 AND since > ?3",
            INTEGER(writer->source), INTEGER(key), INTEGER(writer->update->began - ACCOUNTING_LAG)));
}

/*
 * Accounting also holds earlier runs of a job, and older jobs of the same number. A `stuck` record is of a
 * run that left the job in error: it is the last word only if nobody cleared the error.
 */
static bool is_believed(const JobWriter *writer, const JobInfo *record, const JobRow *old, RunOrder order)
{
    bool had_result = job_has_result(&old->job);
    if (!job_state_is_final(old->job.state) || order == RUN_EARLIER)
        return false;
    if (order == RUN_LATER)
        return true;
    if (order == RUN_MAYBE_EARLIER)
        return !had_result && is_past_lag(writer, record->key);
    if (record->stuck)
        return !had_result && (old->last_seen == SEEN_STUCK || old->last_seen == SEEN_NEVER ||
                               is_past_lag(writer, record->key));
    return job_has_result(record) || !had_result;
}

static bool take_record(void *context, const JobInfo *record)
{
    JobWriter *writer = context;
    JobRow before;
    const JobRow *old = writer_read(writer, record->key, &before) ? &before : NULL;
    RunOrder order = old ? run_order(record, &old->job) : RUN_LATER;
    if (!job_state_is_final(record->state) || (old && !is_believed(writer, record, old, order)))
        return true;
    const JobRow *known = order == RUN_LATER ? NULL : old;
    JobRow row = known ? *known : (JobRow){.listed = old ? old->listed : 0};
    row.job = known ? job_after_accounting(&known->job, record) : *record;
    if (!known || !job_has_result(&known->job))
        row.details_need = job_lacks_usage(&row.job) ? NEED_USAGE : NEED_NONE;
    writer_date_end(writer, known, &row);
    if (!old || job_hash(&old->job) != job_hash(&row.job))
        writer_write(writer, old, &row);
    stop_seeking(writer->store, writer->source, record->key);
    return true;
}

/* Every job that starts leaves a record, so one that waited and left none was deleted. */
static void conclude_from_silence(JobWriter *writer, const JobRow *old)
{
    bool was_waiting = old->last_seen == SEEN_WAITING || old->last_seen == SEEN_STUCK;
    if (old->job.state != JOB_ENDED || old->job.outcome || !was_waiting || !is_past_lag(writer, old->job.key))
        return;
    JobRow row = *old;
    row.job.outcome = OUTCOME_CANCELLED;
    writer_write(writer, old, &row);
}

static void note_asked(JobWriter *writer, JobKey key)
{
    Store *store = writer->store;
    JobRow row;
    bool is_known = writer_read(writer, key, &row);
    if (is_known && writer->update->was_understood && writer->update->records_every_start)
        conclude_from_silence(writer, &row);
    /* An array has no record of its own, and its tasks are sought by themselves. */
    KeyRange tasks = {job_family(key) + JOB_SLOT_FIRST_TASK, key | JOB_SLOT_MASK};
    if ((!job_is_task(key) && has_jobs(store, writer->source, tasks)) ||
        (is_known && job_has_result(&row.job)))
        stop_seeking(store, writer->source, key);
    SQL_RUN(store, "UPDATE sought SET asked = ?3 WHERE source = ?1 AND key = ?2", INTEGER(writer->source),
            INTEGER(key), INTEGER(writer->update->began));
}

void store_publish_outcomes(Store *store, const JobsUpdate *update, JobDiff *diff, const JobKeys *asked)
{
    JobWriter writer = writer_begin(store, update, job_diff_news_count(diff));
    job_diff_each_new(diff, store, take_record, &writer);
    for (size_t i = 0; i < asked->count; i++)
        note_asked(&writer, asked->items[i]);
    SQL_RUN(store, "DELETE FROM sought WHERE source = ?1 AND asked - since >= ?2", INTEGER(update->source),
            INTEGER(OUTCOME_PATIENCE));
    writer_finish(&writer);
}
