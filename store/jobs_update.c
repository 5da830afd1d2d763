#include "store/jobs_update.h"

#include "store/jobs_history.h"
#include "store/jobs_merge.h"
#include "store/jobs_row.h"
#include "store/jobs_writer.h"

enum { UNUSED_SOURCE_SECONDS = 30 * 24 * 60 * 60 };

/* Details are fetched once, and again for the reason of a stuck job or for paths that depend on the host. */
static DetailsNeed details_need(const JobRow *known, const JobInfo *listed, const JobInfo *job)
{
    DetailsNeed before = known ? known->details_need : NEED_NONE;
    if (listed->state == JOB_ENDED)
        return before == NEED_USAGE ? before : NEED_NONE;
    if (before == NEED_ASKED)
        return before;
    bool is_pending = !known || before > NEED_USAGE;
    if (job->stuck && !job->reason.size && (is_pending || !known->job.stuck))
        return NEED_STUCK;
    bool has_started = known && job_is_waiting(&known->job) && !job_is_waiting(job);
    if (!listed->work_dir.size && (is_pending || (has_started && !job->stdout_path.size)))
        return job_is_waiting(job) ? NEED_WAITING : NEED_STARTED;
    bool has_just_ended = !known || !job_has_result(&known->job);
    return job_lacks_usage(job) && (has_just_ended || before) ? NEED_USAGE : NEED_NONE;
}

static LastSeen last_seen(const JobRow *known, const JobInfo *listed)
{
    if (job_state_is_final(listed->state))
        return known ? known->last_seen : SEEN_NEVER;
    return listed->stuck ? SEEN_STUCK : job_is_waiting(listed) ? SEEN_WAITING : SEEN_STARTED;
}

static bool is_new_run(const JobInfo *listed, const JobInfo *old)
{
    return (job_state_is_final(old->state) && !job_state_is_final(listed->state)) ||
           run_order(listed, old) == RUN_LATER;
}

static bool take_listed_job(void *context, const JobInfo *job)
{
    JobWriter *writer = context;
    JobRow before;
    const JobRow *old = writer_read(writer, job->key, &before) ? &before : NULL;
    const JobRow *known = old && !is_new_run(job, &old->job) ? old : NULL;
    JobRow row = {.job = known ? job_after_listing(&known->job, job) : *job,
                  .listed = job_hash(job),
                  .last_seen = last_seen(known, job)};
    row.details_need = details_need(known, job, &row.job);
    if (job_state_is_final(row.job.state))
        writer_date_end(writer, known, &row);
    writer_write(writer, old, &row);
    if (row.job.state != JOB_ENDED && (row.job.state != JOB_FAILED || row.job.outcome))
        stop_seeking(writer->store, writer->source, job->key);
    else if (!known || !job_state_is_final(known->job.state))
        start_seeking(writer->store, writer->source, job->key, writer->update->began);
    return true;
}

/* Even a job that was listed with its result may have been requeued, and run again, before it left. */
static void take_departure(JobWriter *writer, JobKey key)
{
    JobRow old;
    if (!writer_read(writer, key, &old))
        return;
    JobRow row = old;
    row.listed = 0;
    row.details_need = old.details_need && job_lacks_usage(&old.job) ? NEED_USAGE : NEED_NONE;
    if (!job_state_is_final(old.job.state)) {
        row.job = job_after_leaving(&old.job);
        row.final_time = writer->update->time;
    }
    if (old.job.state != JOB_ENDED && !old.hidden)
        start_seeking(writer->store, writer->source, key, writer->update->began);
    writer_write(writer, &old, &row);
}

/* Of every source, as some may never be refreshed again. */
static void hide_old_jobs(JobWriter *writer)
{
    for (;;) {
        sqlite3_stmt *found =
            SQL(writer->store, "SELECT source, key FROM job WHERE final_time > 0 AND final_time < ?1 LIMIT 1",
                INTEGER(writer->horizon));
        if (!sql_row(writer->store, found))
            break;
        writer->source = (SourceId)sqlite3_column_int64(found, 0);
        JobKey key = sqlite3_column_int64(found, 1);
        sqlite3_reset(found);
        JobRow old;
        if (!writer_read(writer, key, &old))
            break;
        writer_write(writer, &old, &(JobRow){.job = old.job, .listed = old.listed, .hidden = true});
        stop_seeking(writer->store, writer->source, key);
    }
    writer->source = writer->update->source;
}

static void drop_unused_source(Store *store, int64_t before)
{
    SqlValue source = INTEGER(
        sql_number(store, SQL(store, "SELECT id FROM source WHERE written_time < ?1", INTEGER(before))));
    if (!SQL_RUN(store, "DELETE FROM source WHERE id = ?1", source))
        return;
    SQL_RUN(store, "DELETE FROM job WHERE source = ?1", source);
    SQL_RUN(store, "DELETE FROM sought WHERE source = ?1", source);
    SQL_RUN(store, "DELETE FROM tally WHERE source = ?1", source);
}

static void stamp_source(Store *store, const JobsUpdate *update)
{
    SQL_RUN(store, "INSERT OR IGNORE INTO source (id, stamp, written_time) VALUES (?1, 0, 0)",
            INTEGER(update->source));
    store_note_gap(store, update);
    SQL_RUN(store, "UPDATE source SET stamp = ?2, written_time = ?3 WHERE id = ?1", INTEGER(update->source),
            INTEGER(update->began), INTEGER(update->time));
}

void store_publish_job_list(Store *store, const JobsUpdate *update, JobDiff *diff)
{
    if (store_job_list_stamp(store, update->source) != job_diff_recalled_stamp(diff))
        store_fail(store, STORE_FAILED, "the store was replaced during the query");
    JobWriter writer = writer_begin(store, update, job_diff_news_count(diff));
    /* First, so that even with keep_ended at 0 an end is shown until the next job list. */
    hide_old_jobs(&writer);
    job_diff_each_new(diff, store, take_listed_job, &writer);
    JobKey key;
    for (size_t position = 0; job_diff_next_gone(diff, &position, &key);)
        take_departure(&writer, key);
    stamp_source(store, update);
    /* These pile up where the job list only serves the shims, and nobody asks for outcomes. */
    SQL_RUN(store, "DELETE FROM sought WHERE since < ?1", INTEGER(update->began - update->keep_ended - HOUR));
    drop_unused_source(store, writer.horizon - UNUSED_SOURCE_SECONDS);
    writer_finish(&writer);
}
