#include "store/jobs_update.h"

#include "common/memory.h"
#include "store/events.h"
#include "store/jobs_row.h"

enum {
    CLOCK_SKEW_SECONDS = 60, /* between the scheduler's hosts */
    UNUSED_SOURCE_SECONDS = 30 * 24 * 60 * 60,
};

typedef struct {
    JobInfo job;
    uint64_t listed;
    int64_t final_time; /* from when keep_ended counts; 0 if live or hidden */
    bool hidden;        /* ended too long ago, but must not come back as new while it is listed */
} Row;

typedef struct {
    Store *store;
    const JobsUpdate *update;
    SourceId source;
    int64_t horizon; /* jobs that ended before this time are no longer shown */
    EventLog events;
    Buffer texts; /* of the row that was read last */
} Writer;

static Writer writer_begin(Store *store, const JobsUpdate *update, const Intake *intake)
{
    return (Writer){.store = store,
                    .update = update,
                    .source = update->source,
                    .horizon = update->time - update->keep_ended / SECOND,
                    .events = events_begin(store, update->time, intake_news_count(intake))};
}

static void writer_finish(Writer *writer)
{
    events_finish(&writer->events);
    sql_run(writer->store, sql_bind(writer->store, "DELETE FROM tally WHERE count = 0", NULL));
    buffer_release(&writer->texts);
}

/* The texts are copied, as their row is about to be overwritten. */
static void keep_texts(JobInfo *job, Buffer *storage)
{
    Bytes *texts[] = JOB_TEXTS(job);
    buffer_set(storage, bytes_of(""));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_add(storage, *texts[i]);
    job_point_texts(job, buffer_text(storage));
}

static bool read_row(Writer *writer, JobKey key, Row *row)
{
    sqlite3_stmt *found =
        SQL(writer->store,
            "SELECT " JOB_COLUMNS ", listed, final_time, hidden FROM job WHERE source = ?1 AND key = ?2",
            INTEGER(writer->source), INTEGER(key));
    if (!sql_row(writer->store, found))
        return false;
    *row = (Row){job_from_row(found), (uint64_t)sqlite3_column_int64(found, JOB_COLUMN_COUNT),
                 sqlite3_column_int64(found, JOB_COLUMN_COUNT + 1),
                 sqlite3_column_int(found, JOB_COLUMN_COUNT + 2)};
    keep_texts(&row->job, &writer->texts);
    sqlite3_reset(found);
    return true;
}

static void count_job(Writer *writer, const JobInfo *job, int change)
{
    SQL_RUN(writer->store,
            "INSERT INTO tally VALUES (?1, ?2, ?3, ?4)"
            "  ON CONFLICT (source, queue, state) DO UPDATE SET count = count + ?4",
            INTEGER(writer->source), TEXT(job->queue), INTEGER(job->state), INTEGER(change));
}

/* Either is NULL for a job that is not shown. */
static void announce(Writer *writer, const JobInfo *before, const JobInfo *after)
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

/* `old` is NULL for a new job. */
static void write_row(Writer *writer, const Row *old, const Row *row)
{
    announce(writer, old && !old->hidden ? &old->job : NULL, row->hidden ? NULL : &row->job);
    if (row->listed || row->final_time)
        SQL_RUN(writer->store, "REPLACE INTO job VALUES (?, " JOB_PLACES ", ?, ?, ?)",
                INTEGER(writer->source), JOB_VALUES(&row->job), INTEGER(row->listed),
                INTEGER(row->final_time), INTEGER(row->hidden));
    else
        SQL_RUN(writer->store, "DELETE FROM job WHERE source = ?1 AND key = ?2", INTEGER(writer->source),
                INTEGER(row->job.key));
}

static void start_seeking(Store *store, SourceId source, JobKey key, Moment now)
{
    SQL_RUN(store, "REPLACE INTO sought VALUES (?1, ?2, ?3, 0)", INTEGER(source), INTEGER(key), INTEGER(now));
}

static void stop_seeking(Writer *writer, JobKey key)
{
    SQL_RUN(writer->store, "DELETE FROM sought WHERE source = ?1 AND key = ?2", INTEGER(writer->source),
            INTEGER(key));
}

static Bytes either_text(Bytes first, Bytes second)
{
    return first.size ? first : second;
}

static int64_t either_time(int64_t first, int64_t second)
{
    return first ? first : second;
}

/* No command shows every field in every state, so an end is described by all that was seen. */
static JobInfo completed_by(JobInfo job, const JobInfo *other)
{
    job.name = either_text(job.name, other->name);
    job.user = either_text(job.user, other->user);
    job.queue = either_text(job.queue, other->queue);
    job.hosts = either_text(job.hosts, other->hosts);
    job.submit_time = either_time(job.submit_time, other->submit_time);
    job.start_time = either_time(job.start_time, other->start_time);
    job.end_time = either_time(job.end_time, other->end_time);
    return job;
}

/* Decides for how long an ended job is shown. One that is first heard of too late is never shown. */
static void date_end(const Writer *writer, const Row *old, Row *row)
{
    int64_t now = writer->update->time;
    int64_t ended = either_time(row->job.end_time, either_time(old ? old->final_time : 0, now));
    row->final_time = earlier_of(ended, now);
    row->hidden = old ? old->hidden : row->final_time < writer->horizon;
    if (row->hidden && row->listed)
        row->final_time = 0;
}

static bool has_outcome(const JobInfo *job)
{
    return job->state == JOB_DONE || job->state == JOB_FAILED;
}

static bool take_listed_job(void *context, const JobInfo *job)
{
    Writer *writer = context;
    Row before;
    const Row *old = read_row(writer, job->key, &before) ? &before : NULL;
    Row row = {.job = *job, .listed = job_hash(job)};
    bool had_ended = old && job_state_is_final(old->job.state);
    if (job->state == JOB_ENDED && old && has_outcome(&old->job)) {
        row.job = completed_by(old->job, job);
        row.job.native_state = job->native_state;
    } else if (job_state_is_final(job->state) && old) {
        row.job = completed_by(*job, &old->job);
    } else if (old && !had_ended) {
        row.job.submit_time = either_time(job->submit_time, old->job.submit_time);
    }
    if (job_state_is_final(row.job.state))
        date_end(writer, old, &row);
    write_row(writer, old, &row);
    if (row.job.state != JOB_ENDED)
        stop_seeking(writer, job->key);
    else if (!had_ended)
        start_seeking(writer->store, writer->source, job->key, writer->update->began);
    return true;
}

static void take_departure(Writer *writer, JobKey key)
{
    Row old;
    if (!read_row(writer, key, &old))
        return;
    Row row = old;
    row.listed = 0;
    if (!job_state_is_final(old.job.state)) {
        row.job.state = JOB_ENDED;
        row.job.native_state = (Bytes){0};
        row.final_time = writer->update->time;
        start_seeking(writer->store, writer->source, key, writer->update->began);
    }
    write_row(writer, &old, &row);
}

/* Of every source, as some may never be refreshed again. */
static void hide_old_jobs(Writer *writer)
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
        Row old;
        if (!read_row(writer, key, &old))
            break;
        write_row(writer, &old, &(Row){old.job, old.listed, 0, true});
        stop_seeking(writer, key);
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

void store_publish_job_list(Store *store, const JobsUpdate *update, Intake *intake)
{
    if (store_job_list_stamp(store, update->source) != intake_recalled_stamp(intake))
        store_fail(store, STORE_FAILED, "the store was replaced during the query");
    Writer writer = writer_begin(store, update, intake);
    /* First, so that even with keep_ended at 0 an end is shown for a round. */
    hide_old_jobs(&writer);
    intake_each_new(intake, store, take_listed_job, &writer);
    JobKey key;
    for (size_t position = 0; intake_next_gone(intake, &position, &key);)
        take_departure(&writer, key);
    SQL_RUN(store, "REPLACE INTO source VALUES (?1, ?2, ?3)", INTEGER(update->source), INTEGER(update->began),
            INTEGER(update->time));
    /* These pile up where the roster only serves the shims, and nobody asks for outcomes. */
    SQL_RUN(store, "DELETE FROM sought WHERE since < ?1", INTEGER(update->began - update->keep_ended - HOUR));
    drop_unused_source(store, writer.horizon - UNUSED_SOURCE_SECONDS);
    writer_finish(&writer);
}

/* Accounting also holds earlier runs of a job, and older jobs of the same number. */
static bool is_about(const JobInfo *outcome, const JobInfo *job)
{
    int64_t last_seen = later_of(job->submit_time, job->start_time);
    return job_state_is_final(job->state) &&
           (!outcome->end_time || outcome->end_time + CLOCK_SKEW_SECONDS >= last_seen);
}

static bool take_outcome(void *context, const JobInfo *outcome)
{
    Writer *writer = context;
    Row before;
    const Row *old = read_row(writer, outcome->key, &before) ? &before : NULL;
    if (!job_state_is_final(outcome->state))
        return true;
    if (old && (!is_about(outcome, &old->job) || (has_outcome(&old->job) && !has_outcome(outcome))))
        return true;
    Row row = {.job = *outcome};
    if (old) {
        row = (Row){.job = completed_by(*outcome, &old->job), .listed = old->listed};
        row.job.native_state = either_text(outcome->native_state, old->job.native_state);
    }
    date_end(writer, old, &row);
    if (!old || job_hash(&old->job) != job_hash(&row.job))
        write_row(writer, old, &row);
    stop_seeking(writer, outcome->key);
    return true;
}

static bool has_jobs(Store *store, SourceId source, KeyRange keys)
{
    return sql_number(store, SQL(store, "SELECT 1 FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3",
                                 INTEGER(source), INTEGER(keys.first), INTEGER(keys.last)));
}

static void note_asked(Writer *writer, JobKey key)
{
    Store *store = writer->store;
    /* An array has no record of its own, and its tasks are sought by themselves. */
    KeyRange tasks = {job_family(key) + JOB_SLOT_FIRST_TASK, key | JOB_SLOT_MASK};
    if (!job_is_task(key) && has_jobs(store, writer->source, tasks))
        stop_seeking(writer, key);
    SQL_RUN(store, "UPDATE sought SET asked = ?3 WHERE source = ?1 AND key = ?2", INTEGER(writer->source),
            INTEGER(key), INTEGER(writer->update->began));
}

void store_publish_outcomes(Store *store, const JobsUpdate *update, Intake *intake, const JobKeys *asked)
{
    Writer writer = writer_begin(store, update, intake);
    intake_each_new(intake, store, take_outcome, &writer);
    for (size_t i = 0; i < asked->count; i++)
        note_asked(&writer, asked->items[i]);
    SQL_RUN(store, "DELETE FROM sought WHERE source = ?1 AND asked - since >= ?2", INTEGER(update->source),
            INTEGER(OUTCOME_PATIENCE));
    writer_finish(&writer);
}

void store_seek_outcome(Store *store, SourceId source, JobKey key, Moment now)
{
    if (!has_jobs(store, source, (KeyRange){key, key}))
        start_seeking(store, source, key, now);
}

void store_sought_jobs(Store *store, SourceId source, JobKeys *keys)
{
    sqlite3_stmt *row = SQL(store, "SELECT key FROM sought WHERE source = ?1 ORDER BY key", INTEGER(source));
    while (sql_row(store, row))
        keys_add(keys, sqlite3_column_int64(row, 0));
}
