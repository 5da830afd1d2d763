#include "store/jobs_history.h"

#include "store/jobs_outcomes.h"
#include "store/sql.h"

/* Slurm lists a job for this long after its end, and the other schedulers for longer. */
enum { SHORTEST_GAP_SECONDS = 300 };

History store_history(Store *store, SourceId source)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT gap_from, gap_until, history_time, written_time FROM source WHERE id = ?1",
            INTEGER(source));
    if (!sql_row(store, row))
        return (History){0};
    History history = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                       sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
    sqlite3_reset(row);
    return history;
}

void store_note_gap(Store *store, const JobsUpdate *update)
{
    SQL_RUN(
        store,
        "UPDATE source SET gap_from = CASE WHEN gap_until THEN gap_from ELSE written_time END, gap_until = ?2"
        "  WHERE id = ?1 AND written_time < ?3",
        INTEGER(update->source), INTEGER(update->time), INTEGER(update->time - SHORTEST_GAP_SECONDS));
}

void store_note_history(Store *store, const JobsUpdate *update, int64_t filled)
{
    SQL_RUN(
        store,
        "UPDATE source SET history_time = ?2, gap_until = CASE gap_until WHEN ?3 THEN 0 ELSE gap_until END"
        "  WHERE id = ?1",
        INTEGER(update->source), INTEGER(update->time), INTEGER(filled));
}

bool store_note_record(Store *store, const JobsUpdate *update, JobKey key, int64_t end_time)
{
    KeyRange keys = keys_meant_by(key);
    return SQL_RUN(store,
                   "INSERT OR IGNORE INTO sought SELECT ?1, ?2, ?3, 0 WHERE NOT EXISTS"
                   "  (SELECT 1 FROM job WHERE source = ?1 AND key BETWEEN ?4 AND ?5 AND end_time >= ?6)",
                   INTEGER(update->source), INTEGER(key), INTEGER(update->began - OUTCOME_PATIENCE),
                   INTEGER(keys.first), INTEGER(keys.last), INTEGER(end_time));
}
