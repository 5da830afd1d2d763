#include "store/jobs_details.h"

#include "store/jobs_merge.h"
#include "store/jobs_row.h"
#include "store/jobs_writer.h"

enum {
    USAGES_PER_QUERY = 20, /* beside those asked for: a job's usage costs several times its record */
    USAGE_LAG_SECONDS = 5,
};

size_t store_ask_details(Store *store, SourceId source, KeyRange keys, DetailsNeed least)
{
    return SQL_RUN(
        store,
        "UPDATE job SET details_need = ?4 WHERE source = ?1 AND key IN"
        "  (SELECT key FROM job WHERE source = ?1 AND key BETWEEN ?2 AND ?3 AND details_need >= ?5 LIMIT ?6)",
        INTEGER(source), INTEGER(keys.first), INTEGER(keys.last), INTEGER(NEED_ASKED), INTEGER(least),
        INTEGER(DETAILS_PER_QUERY));
}

#define NEEDY_JOBS "FROM job INDEXED BY job_details WHERE source = ?1 AND details_need"
#define NEEDIEST_FIRST " ORDER BY details_need DESC, key"

DetailsNeed store_greatest_need(Store *store, SourceId source)
{
    return (DetailsNeed)sql_number(
        store, SQL(store, "SELECT details_need " NEEDY_JOBS NEEDIEST_FIRST " LIMIT 1", INTEGER(source)));
}

static void add_needy_jobs(Store *store, SourceId source, KeyRange range, JobKeys *keys)
{
    sqlite3_stmt *row = SQL(store,
                            "SELECT key, details_need, state " NEEDY_JOBS
                            " AND +key BETWEEN ?2 AND ?3" NEEDIEST_FIRST " LIMIT ?4",
                            INTEGER(source), INTEGER(range.first), INTEGER(range.last),
                            INTEGER(DETAILS_PER_QUERY - keys->count));
    size_t usages_left = 0;
    while (sql_row(store, row)) {
        DetailsNeed need = (DetailsNeed)sqlite3_column_int(row, 1);
        if (need == NEED_ASKED && job_state_is_final(state_from_row(row, 2)))
            usages_left = USAGES_PER_QUERY;
        if (need == NEED_USAGE && usages_left-- == 0)
            break;
        keys_add(keys, sqlite3_column_int64(row, 0));
    }
}

/* Who opens one job tends to open the next, so the jobs after it come before those ahead of it. */
void store_needy_jobs(Store *store, SourceId source, JobKeys *keys)
{
    JobKey first_asked =
        sql_number(store, SQL(store, "SELECT key " NEEDY_JOBS " AND details_need = ?2 ORDER BY key LIMIT 1",
                              INTEGER(source), INTEGER(NEED_ASKED)));
    add_needy_jobs(store, source, (KeyRange){first_asked, INT64_MAX}, keys);
    if (first_asked)
        add_needy_jobs(store, source, (KeyRange){0, first_asked - 1}, keys);
    keys_sort(keys);
}

static DetailsNeed need_after_query(const JobWriter *writer, const JobInfo *job)
{
    bool may_lag = writer->update->was_understood && job->end_time + USAGE_LAG_SECONDS > writer->update->time;
    return job_lacks_usage(job) && may_lag ? NEED_USAGE : NEED_NONE;
}

static void write_details(JobWriter *writer, const JobRow *old, JobInfo job)
{
    JobRow row = *old;
    row.job = job;
    row.details_need = need_after_query(writer, &job);
    if (row.details_need != old->details_need || job_hash(&old->job) != job_hash(&job))
        writer_write(writer, old, &row);
}

static bool take_details(void *context, const JobInfo *details)
{
    JobWriter *writer = context;
    JobRow old;
    if (!writer_read(writer, details->key, &old))
        return true;
    RunOrder order = run_order(details, &old.job);
    if (order != RUN_EARLIER && order != RUN_LATER)
        write_details(writer, &old, job_after_details(&old.job, details));
    return true;
}

void store_publish_details(Store *store, const JobsUpdate *update, JobDiff *diff, const JobKeys *asked)
{
    JobWriter writer = writer_begin(store, update, 0);
    job_diff_each_new(diff, store, take_details, &writer);
    JobRow old;
    for (size_t i = 0; i < asked->count; i++)
        if (writer_read(&writer, asked->items[i], &old))
            write_details(&writer, &old, old.job);
    writer_finish(&writer);
}
