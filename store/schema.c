/* The tables. Columns named for a moment hold microseconds since boot; a `stamp` is when a query began. */
#include "store/sql.h"

#include "common/memory.h"

#include <stdlib.h>

#define JOB_COLUMNS_1                                                                                        \
    "key, state, exit_status, submit_time, start_time, end_time, id, name, user, queue, native_state, hosts"

static const char VERSION_1[] =
    "CREATE TABLE state (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE memo (kind INTEGER, key INTEGER, written INTEGER, hash INTEGER, content BLOB,"
    "  PRIMARY KEY (kind, key));"

    /* See facts.h. */
    "CREATE TABLE fact (job INTEGER PRIMARY KEY, cluster INTEGER NOT NULL DEFAULT 0,"
    "  mine INTEGER NOT NULL DEFAULT 0, live INTEGER NOT NULL DEFAULT 0, submitted INTEGER NOT NULL DEFAULT "
    "0,"
    "  seen INTEGER NOT NULL DEFAULT 0, changed INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0,"
    "  offered INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX fact_ended ON fact (ended) WHERE ended > 0;"
    "CREATE INDEX fact_offered ON fact (offered) WHERE offered > 0;"
    "CREATE INDEX fact_live ON fact (job, cluster, mine, submitted, seen, live) WHERE live;"

    /* See views.h. */
    "CREATE TABLE view (id INTEGER PRIMARY KEY, revised INTEGER, swept INTEGER, offered INTEGER,"
    "  variant INTEGER, size INTEGER, records INTEGER, hash INTEGER, header BLOB);"
    "CREATE TABLE watch (view INTEGER, key INTEGER, stamp INTEGER, suspect INTEGER, PRIMARY KEY (view, key))"
    "  WITHOUT ROWID;"
    "CREATE TABLE batch (view INTEGER, stamp INTEGER, last_key INTEGER, hash INTEGER, footer BLOB, sequence "
    "BLOB,"
    "  PRIMARY KEY (view, stamp, last_key));"
    "CREATE TABLE piece (view INTEGER, key INTEGER, job INTEGER, nth INTEGER, hash INTEGER, flags INTEGER,"
    "  alias INTEGER, tag BLOB, bytes BLOB);"
    "CREATE INDEX piece_slot ON piece (view, key, job, nth, hash, flags);"

    /* See wholes.h. */
    "CREATE TABLE whole (id INTEGER PRIMARY KEY, stamp INTEGER, lifetime INTEGER, status INTEGER,"
    "  file_size INTEGER, hash INTEGER, presence BLOB, err BLOB, mixed BLOB, out BLOB, live BLOB);"
    "CREATE INDEX whole_age ON whole (stamp, file_size);"

    /* See jobs.h. `listed` is the hash of what the job list last showed, and 0 once the job has left it. */
    "CREATE TABLE source (id INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, written_time INTEGER NOT NULL);"
    "CREATE TABLE job (source, " JOB_COLUMNS_1 ", listed, final_time, hidden, PRIMARY KEY (source, key))"
    "  WITHOUT ROWID;"
    "CREATE INDEX job_final ON job (final_time) WHERE final_time > 0;"
    "CREATE TABLE sought (source INTEGER, key INTEGER, since INTEGER, asked INTEGER,"
    "  PRIMARY KEY (source, key)) WITHOUT ROWID;"
    "CREATE TABLE tally (source, queue, state, count, PRIMARY KEY (source, queue, state)) WITHOUT ROWID;"

    /* See events.h. */
    "CREATE TABLE event (number INTEGER PRIMARY KEY, kind, time, previous_state, source, " JOB_COLUMNS_1 ");";

#define ADD_COLUMN(table, column) "ALTER TABLE " #table " ADD COLUMN " #column " DEFAULT 0;"
#define ADD_TEXT(table, column) "ALTER TABLE " #table " ADD COLUMN " #column " DEFAULT '';"

/* clang-format off */
#define ADD_JOB_COLUMNS_2(table) \
    ADD_COLUMN(table, outcome) ADD_COLUMN(table, signal) ADD_COLUMN(table, stuck) \
    ADD_COLUMN(table, awaits_person) ADD_COLUMN(table, cpus) ADD_COLUMN(table, memory) \
    ADD_COLUMN(table, time_limit) ADD_COLUMN(table, elapsed) ADD_COLUMN(table, cpu_time) \
    ADD_COLUMN(table, peak_memory) ADD_TEXT(table, reason) ADD_TEXT(table, cluster) \
    ADD_TEXT(table, stdout) ADD_TEXT(table, stderr) ADD_TEXT(table, work_dir)

static const char VERSION_2[] =
    "ALTER TABLE fact ADD COLUMN found INTEGER NOT NULL DEFAULT 0;"
    "CREATE INDEX fact_found ON fact (found) WHERE found > 0;"
    "ALTER TABLE watch RENAME TO member;"

    ADD_JOB_COLUMNS_2(job)
    ADD_JOB_COLUMNS_2(event)
    ADD_COLUMN(job, last_seen)
    "CREATE INDEX job_stuck ON job (source) WHERE stuck;"
    /* See jobs_details.h. */
    ADD_COLUMN(job, details_need)
    "CREATE INDEX job_details ON job (source, details_need DESC, key) WHERE details_need;"
    /* See jobs_history.h. */
    ADD_COLUMN(source, gap_from)
    ADD_COLUMN(source, gap_until)
    ADD_COLUMN(source, history_time)

    /* Live jobs lack their details, done ones succeeded, and accounting is asked why the others failed. */
    "UPDATE job SET details_need = 2 WHERE state < 4;"
    "UPDATE job SET outcome = 1 WHERE state = 4;"
    "UPDATE event SET outcome = 1 WHERE state = 4;"
    "INSERT OR IGNORE INTO sought SELECT source, key, stamp, 0 FROM job JOIN source ON source = source.id"
    "  WHERE state = 5 AND NOT hidden;"
    "UPDATE source SET gap_until = written_time;";

static const char VERSION_3[] = "CREATE INDEX fact_unseen ON fact (offered) WHERE offered > 0 AND NOT seen;";
/* clang-format on */

/* Step N makes format N + 1. A released step is never edited: a change is a new step, with a test. */
static const char *const MIGRATIONS[] = {VERSION_1, VERSION_2, VERSION_3};

void schema_migrate(Store *store)
{
    int64_t version = sql_number(store, sql_bind(store, "PRAGMA user_version", NULL));
    if (version < 0 || (size_t)version > COUNT_OF(MIGRATIONS)) {
        store_fail(store, STORE_DAMAGED, "a later version of qshield wrote it");
        return;
    }
    for (size_t step = (size_t)version; step < COUNT_OF(MIGRATIONS); step++) {
        char *script = formatted("%s PRAGMA user_version = %zu", MIGRATIONS[step], step + 1);
        sql_script(store, script);
        free(script);
    }
}

void schema_forget_boot(Store *store)
{
    sql_script(store, "DELETE FROM state; DELETE FROM fact; DELETE FROM view; DELETE FROM member;"
                      "DELETE FROM batch; DELETE FROM piece; DELETE FROM whole;"
                      "UPDATE source SET stamp = 0; UPDATE sought SET since = 0, asked = 0");
}
