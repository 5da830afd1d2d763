#include "store/facts.h"

#include "store/sql.h"

Facts store_facts(Store *store, uint64_t cluster, JobKey job)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT changed, ended, cluster, mine, submitted, seen, offered FROM fact WHERE job = ?1",
            INTEGER(job));
    if (!sql_row(store, row))
        return (Facts){0};
    Facts facts = {.changed = sqlite3_column_int64(row, 0), .ended = sqlite3_column_int64(row, 1)};
    if ((uint64_t)sqlite3_column_int64(row, 2) == cluster) {
        facts.mine = sqlite3_column_int(row, 3);
        facts.submitted = sqlite3_column_int64(row, 4);
        facts.seen = sqlite3_column_int64(row, 5);
        facts.offered = sqlite3_column_int64(row, 6);
    }
    return facts;
}

/* A number can come round again, so a submit starts the job's facts afresh. */
static void note_submit(Store *store, uint64_t cluster, JobKey job, Moment when, Moment offered)
{
    SQL_RUN(store,
            "INSERT INTO fact (job, cluster, mine, live, submitted, offered) VALUES (?1, ?2, 1, 1, ?3, ?4) "
            "ON CONFLICT (job) DO UPDATE SET cluster = ?2, mine = 1, live = 1, submitted = ?3, seen = 0,"
            "  offered = ?4 WHERE submitted < ?3",
            INTEGER(job), INTEGER(cluster), INTEGER(when), INTEGER(offered));
}

/* Offers take their moment inside the write transaction, so they become visible in order. */
void store_note_submit(Store *store, uint64_t cluster, JobKey job, Moment when)
{
    note_submit(store, cluster, job, when, clock_now());
    if (job != job_family(job))
        note_submit(store, cluster, job_family(job), when, 0);
}

void store_note_change(Store *store, JobKey job, Moment when)
{
    SQL_RUN(store,
            "INSERT INTO fact (job, changed) VALUES (?1, ?2) "
            "ON CONFLICT (job) DO UPDATE SET changed = ?2 WHERE changed < ?2",
            INTEGER(job), INTEGER(when));
}

/* Older listings that lack a job found now are outdated. A listing must not outdate itself. */
static Moment found_at(const Sighting *sighting, bool mine)
{
    return sighting->is_by_id ? sighting->finished : mine ? sighting->began : 0;
}

/* A query that began before the submit may have seen an earlier job of the same number. */
static void note_seen(Store *store, const Sighting *sighting, JobKey job, bool mine, bool offer, bool live)
{
    SQL_RUN(
        store,
        "INSERT INTO fact (job, cluster, mine, live, seen, offered, found) VALUES (?1, ?2, ?3, ?4, ?5, ?6, "
        "?8) "
        "ON CONFLICT (job) DO UPDATE SET cluster = ?2,"
        "  mine = ?3 OR (mine AND cluster = ?2),"
        "  found = CASE WHEN ?8 AND (cluster != ?2 OR NOT live AND ended < ?7) THEN ?8 ELSE found END,"
        "  live = live OR (?4 AND ended < ?7),"
        "  submitted = CASE WHEN cluster = ?2 THEN submitted ELSE 0 END,"
        "  seen = CASE WHEN cluster = ?2 AND seen THEN seen ELSE ?5 END,"
        "  offered = CASE WHEN cluster = ?2 AND offered THEN offered ELSE ?6 END "
        "WHERE submitted < ?7 AND"
        "  (cluster != ?2 OR NOT seen OR ?3 > mine OR (?6 AND NOT offered) OR (?4 > live AND ended < ?7))",
        INTEGER(job), INTEGER(sighting->cluster), INTEGER(mine), INTEGER(live), INTEGER(sighting->finished),
        INTEGER(mine && offer ? clock_now() : 0), INTEGER(sighting->began),
        INTEGER(live && !job_is_task(job) ? found_at(sighting, mine) : 0));
}

static void note_seen_with_family(Store *store, const Sighting *sighting, JobKey job, bool mine, bool live)
{
    note_seen(store, sighting, job, mine, true, live);
    if (job != job_family(job))
        note_seen(store, sighting, job_family(job), mine, false, live);
}

/*
 * Only the first sight of an end counts. Otherwise two formats would expire each other for ever. But a job
 * that was never seen, or was changed since, may have come and gone under a query that is still running.
 */
static void note_end(Store *store, const Sighting *sighting, JobKey job)
{
    SQL_RUN(store,
            "UPDATE fact SET ended = max(ended, ?2), live = 0 WHERE job = ?1 AND submitted < ?3"
            "  AND (live OR NOT seen OR ended <= changed)",
            INTEGER(job), INTEGER(sighting->finished), INTEGER(sighting->began));
}

static void note_end_with_family(Store *store, const Sighting *sighting, JobKey job)
{
    note_end(store, sighting, job);
    if (job_is_array(job))
        note_end(store, sighting, job_family(job));
}

void store_note_live(Store *store, const Sighting *sighting, JobKey job, bool mine)
{
    note_seen_with_family(store, sighting, job, mine, true);
}

void store_note_ended(Store *store, const Sighting *sighting, JobKey job, bool mine)
{
    note_seen_with_family(store, sighting, job, mine, false);
    note_end_with_family(store, sighting, job);
}

void store_note_gone(Store *store, const Sighting *sighting, JobKey job, bool even_unknown)
{
    if (even_unknown)
        SQL_RUN(store, "INSERT OR IGNORE INTO fact (job) VALUES (?1)", INTEGER(job));
    note_end_with_family(store, sighting, job);
}

void store_note_denied(Store *store, const Sighting *sighting, JobKey job)
{
    store_note_gone(store, sighting, job, true);
    if (job_number(job) < sighting->newest_number)
        SQL_RUN(store,
                "UPDATE fact SET cluster = ?2, seen = ?3 WHERE job = ?1 AND NOT seen AND NOT submitted AND "
                "NOT live",
                INTEGER(job), INTEGER(sighting->cluster), INTEGER(sighting->began - 1));
}

void store_note_existed(Store *store, const Sighting *sighting, JobKey job)
{
    SQL_RUN(store,
            "UPDATE fact SET seen = ?2 WHERE job = ?1 AND cluster = ?3 AND NOT seen AND submitted < ?2",
            INTEGER(job_family(job)), INTEGER(sighting->began - 1), INTEGER(sighting->cluster));
}

/* Moves `*next` along the sorted keys; the jobs asked about must ascend too. */
static bool has_family(const JobKeys *keys, size_t *next, JobKey job)
{
    while (*next < keys->count && keys->items[*next] < job_family(job))
        ++*next;
    return *next < keys->count && job_family(keys->items[*next]) == job_family(job);
}

/* What a listing means for the jobs that were live. */
typedef struct {
    JobKeys settled; /* listed as live, as we knew */
    JobKeys first_seen;
    JobKeys ended;
    JobKeys gone;
} ListingNews;

static void compare_with_live_facts(Store *store, const Sighting *sighting, const ListedJobs *listed,
                                    ListingNews *news)
{
    sqlite3_stmt *row =
        SQL(store,
            "SELECT job, mine, seen, submitted FROM fact INDEXED BY fact_live WHERE live AND cluster = ?1"
            "  AND submitted < ?2 ORDER BY job",
            INTEGER(sighting->cluster), INTEGER(sighting->began));
    size_t next_live = 0;
    size_t next_ended = 0;
    while (sql_row(store, row)) {
        JobKey job = sqlite3_column_int64(row, 0);
        bool mine = sqlite3_column_int(row, 1);
        Moment seen = sqlite3_column_int64(row, 2);
        bool was_known = seen < sighting->began || sqlite3_column_int64(row, 3);
        bool family_lives = has_family(listed->live, &next_live, job);
        bool family_ended = has_family(listed->ended, &next_ended, job);
        if (family_lives && (!job_is_task(job) || !keys_has(listed->ended, job)))
            keys_add(!seen ? &news->first_seen : &news->settled, job);
        else if (family_ended && (listed->all_mine || keys_has(listed->ended, job)))
            keys_add(&news->ended, job);
        else if (listed->all_mine && mine && was_known)
            keys_add(&news->gone, job);
        if (listed->only_mine && !mine && news->settled.count &&
            news->settled.items[news->settled.count - 1] == job)
            news->settled.count--;
    }
}

void store_note_listing(Store *store, const Sighting *sighting, const ListedJobs *listed)
{
    ListingNews news = {0};
    compare_with_live_facts(store, sighting, listed, &news);
    for (size_t i = 0; i < news.first_seen.count; i++)
        note_seen(store, sighting, news.first_seen.items[i], false, false, true);
    for (size_t i = 0; i < news.ended.count; i++)
        store_note_ended(store, sighting, news.ended.items[i], false);
    for (size_t i = 0; i < news.gone.count; i++)
        note_end(store, sighting, news.gone.items[i]);
    for (size_t i = 0; listed->only_mine && i < listed->ended->count; i++)
        if (!keys_has(listed->live, listed->ended->items[i]))
            store_note_ended(store, sighting, listed->ended->items[i], true);
    for (size_t i = 0; listed->only_mine && i < listed->live->count; i++)
        if (!keys_has(&news.settled, listed->live->items[i]))
            store_note_live(store, sighting, listed->live->items[i], true);
    keys_release(&news.settled);
    keys_release(&news.first_seen);
    keys_release(&news.ended);
    keys_release(&news.gone);
}

static void add_jobs(Store *store, sqlite3_stmt *row, JobKeys *jobs)
{
    while (sql_row(store, row))
        keys_add(jobs, sqlite3_column_int64(row, 0));
}

/* Here and below, `> 0` admits the partial index, and must come last: SQLite seeks to the first bound. */
void store_ended_since(Store *store, Moment since, JobKeys *jobs)
{
    add_jobs(store, SQL(store, "SELECT job FROM fact WHERE ended > ?1 AND ended > 0", INTEGER(since)), jobs);
}

void store_found_since(Store *store, uint64_t cluster, Moment since, size_t most, JobKeys *jobs)
{
    add_jobs(store,
             SQL(store,
                 "SELECT job & ~?4 FROM fact INDEXED BY fact_found"
                 "  WHERE found > ?2 AND found > 0 AND live AND cluster = ?1 LIMIT ?3",
                 INTEGER(cluster), INTEGER(since), INTEGER(most), INTEGER(JOB_SLOT_MASK)),
             jobs);
}

void store_own_live_jobs(Store *store, uint64_t cluster, size_t most, JobKeys *jobs)
{
    add_jobs(store,
             SQL(store,
                 "SELECT job FROM fact INDEXED BY fact_live WHERE live AND mine AND cluster = ?1 LIMIT ?2",
                 INTEGER(cluster), INTEGER(most)),
             jobs);
}

void store_unseen_submits(Store *store, uint64_t cluster, Moment after, Moment before, JobKeys *jobs)
{
    add_jobs(store,
             SQL(store,
                 "SELECT family.job FROM fact AS offer INDEXED BY fact_unseen"
                 "  CROSS JOIN fact AS family ON family.job = offer.job & ~?4 "
                 "WHERE offer.offered > ?2 AND offer.offered > 0 AND NOT offer.seen AND family.cluster = ?1"
                 "  AND NOT family.seen AND family.submitted > max(?2, 0) AND family.submitted < ?3",
                 INTEGER(cluster), INTEGER(after), INTEGER(before), INTEGER(JOB_SLOT_MASK)),
             jobs);
}

Moment store_offered_jobs(Store *store, uint64_t cluster, Moment since, JobKeys *live, JobKeys *ended)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT job, offered, live FROM fact WHERE offered > ?2 AND offered > 0 AND cluster = ?1",
            INTEGER(cluster), INTEGER(since));
    while (sql_row(store, row)) {
        since = later_of(since, sqlite3_column_int64(row, 1));
        keys_add(sqlite3_column_int(row, 2) ? live : ended, sqlite3_column_int64(row, 0));
    }
    return since;
}

/* Each query that misses a job that was never seen renews its end, so that one counts from its submit. */
void store_trim_facts(Store *store, Moment ended_before, Moment any_before)
{
    SQL_RUN(store,
            "DELETE FROM fact WHERE max(submitted, seen, changed, CASE WHEN submitted AND NOT seen THEN 0 "
            "ELSE ended END)"
            "  < CASE WHEN live THEN ?2 ELSE ?1 END",
            INTEGER(ended_before), INTEGER(any_before));
}
