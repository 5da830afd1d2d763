#include "store/jobs_writer.h"

#include "store/jobs_row.h"

#define ROW_COLUMNS JOB_COLUMNS ", listed, final_time, hidden, details_need, last_seen"

JobWriter writer_begin(Store *store, const JobsUpdate *update, size_t expected)
{
    return (JobWriter){.store = store,
                       .update = update,
                       .source = update->source,
                       .horizon = update->time - update->keep_ended / SECOND,
                       .events = events_begin(store, update->time, expected)};
}

void writer_finish(JobWriter *writer)
{
    events_finish(&writer->events);
    sql_run(writer->store, sql_bind(writer->store, "DELETE FROM tally WHERE count = 0", NULL));
    buffer_release(&writer->texts);
}

bool writer_read(JobWriter *writer, JobKey key, JobRow *row)
{
    sqlite3_stmt *found = SQL(writer->store, "SELECT " ROW_COLUMNS " FROM job WHERE source = ?1 AND key = ?2",
                              INTEGER(writer->source), INTEGER(key));
    if (!sql_row(writer->store, found))
        return false;
    *row = (JobRow){.job = job_from_row(found),
                    .listed = (uint64_t)sqlite3_column_int64(found, JOB_COLUMN_COUNT),
                    .final_time = sqlite3_column_int64(found, JOB_COLUMN_COUNT + 1),
                    .hidden = sqlite3_column_int(found, JOB_COLUMN_COUNT + 2),
                    .details_need = (DetailsNeed)sqlite3_column_int(found, JOB_COLUMN_COUNT + 3),
                    .last_seen = (LastSeen)sqlite3_column_int(found, JOB_COLUMN_COUNT + 4)};
    job_keep_texts(&row->job, &writer->texts);
    sqlite3_reset(found);
    return true;
}

static void count_job(JobWriter *writer, const JobInfo *job, int change)
{
    SQL_RUN(writer->store,
            "INSERT INTO tally VALUES (?1, ?2, ?3, ?4)"
            "  ON CONFLICT (source, queue, state) DO UPDATE SET count = count + ?4",
            INTEGER(writer->source), TEXT(job->queue), INTEGER(job->state), INTEGER(change));
}

/* Either is NULL for a job that is not shown. */
static void announce(JobWriter *writer, const JobInfo *before, const JobInfo *after)
{
    if (before && after && job_hash(before) == job_hash(after))
        return;
    if (before)
        count_job(writer, before, -1);
    if (after)
        count_job(writer, after, 1);
    if (before && after)
        events_add(&writer->events, before->state == after->state ? EVENT_DETAILS : EVENT_STATE,
                   writer->source, before->state, after);
    else if (after)
        events_add(&writer->events, EVENT_NEW, writer->source, after->state, after);
    else if (before)
        events_add(&writer->events, EVENT_REMOVED, writer->source, before->state, before);
}

void writer_write(JobWriter *writer, const JobRow *old, const JobRow *row)
{
    JobInfo job = row->job;
    if (job.state == JOB_DONE)
        job.outcome = OUTCOME_SUCCESS;
    if (job_state_is_final(job.state))
        job.stuck = job.awaits_person = false;
    announce(writer, old && !old->hidden ? &old->job : NULL, row->hidden ? NULL : &job);
    if (row->listed || row->final_time)
        SQL_RUN(writer->store,
                "REPLACE INTO job (source, " ROW_COLUMNS ") VALUES (?, " JOB_PLACES ", ?, ?, ?, ?, ?)",
                INTEGER(writer->source), JOB_VALUES(&job), INTEGER(row->listed), INTEGER(row->final_time),
                INTEGER(row->hidden), INTEGER(row->hidden ? NEED_NONE : row->details_need),
                INTEGER(row->last_seen));
    else
        SQL_RUN(writer->store, "DELETE FROM job WHERE source = ?1 AND key = ?2", INTEGER(writer->source),
                INTEGER(job.key));
}

/* One that is first heard of too late is never shown. */
void writer_date_end(const JobWriter *writer, const JobRow *known, JobRow *row)
{
    int64_t now = writer->update->time;
    int64_t noticed = known && known->final_time ? known->final_time : now;
    row->final_time = earlier_of(row->job.end_time ? row->job.end_time : noticed, now);
    row->hidden = known ? known->hidden : row->final_time < writer->horizon;
    if (row->hidden && row->listed)
        row->final_time = 0;
}

void start_seeking(Store *store, SourceId source, JobKey key, Moment since)
{
    SQL_RUN(store, "REPLACE INTO sought VALUES (?1, ?2, ?3, 0)", INTEGER(source), INTEGER(key),
            INTEGER(since));
}

void stop_seeking(Store *store, SourceId source, JobKey key)
{
    SQL_RUN(store, "DELETE FROM sought WHERE source = ?1 AND key = ?2", INTEGER(source), INTEGER(key));
}
