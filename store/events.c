#include "store/events.h"

#include "store/jobs_row.h"

int64_t store_latest_event(Store *store)
{
    return sql_number(store, sql_bind(store, "SELECT max(number) FROM event", NULL));
}

void store_each_event(Store *store, int64_t after, EventVisitor *visit, void *context)
{
    int64_t oldest = sql_number(store, sql_bind(store, "SELECT min(number) FROM event", NULL));
    int64_t latest = store_latest_event(store);
    if (after > latest || (after && after < oldest - 1)) {
        visit(context, &(Event){.number = latest, .kind = EVENT_RESET});
        return;
    }
    sqlite3_stmt *row = SQL(store,
                            "SELECT " JOB_COLUMNS ", number, kind, time, previous_state, source FROM event"
                            "  WHERE number > ?1 ORDER BY number",
                            INTEGER(after));
    for (bool wanted = true; wanted && sql_row(store, row);) {
        Event event = {.job = job_from_row(row),
                       .number = sqlite3_column_int64(row, JOB_COLUMN_COUNT),
                       .kind = (EventKind)sqlite3_column_int(row, JOB_COLUMN_COUNT + 1),
                       .time = sqlite3_column_int64(row, JOB_COLUMN_COUNT + 2),
                       .previous_state = state_from_row(row, JOB_COLUMN_COUNT + 3),
                       .source = (SourceId)sqlite3_column_int64(row, JOB_COLUMN_COUNT + 4)};
        wanted = visit(context, &event);
    }
}

static void add_reset(EventLog *log, int64_t number)
{
    SQL_RUN(log->store, "INSERT INTO event (number, kind, time) VALUES (?1, ?2, ?3)", INTEGER(number),
            INTEGER(EVENT_RESET), INTEGER(log->time));
}

EventLog events_begin(Store *store, int64_t time, size_t expected)
{
    EventLog log = {store, time, expected > EVENTS_KEPT ? expected : 0};
    /* Numbers start from the clock, so that one from before the store was rebuilt is not taken for ours. */
    if (!store_latest_event(store))
        add_reset(&log, time * SECOND);
    return log;
}

void events_add(EventLog *log, EventKind kind, SourceId source, JobState previous_state, const JobInfo *job)
{
    if (++log->count <= EVENTS_KEPT)
        SQL_RUN(log->store,
                "INSERT INTO event (kind, time, previous_state, source, " JOB_COLUMNS ")"
                "  VALUES (?, ?, ?, ?, " JOB_PLACES ")",
                INTEGER(kind), INTEGER(log->time), INTEGER(previous_state), INTEGER(source), JOB_VALUES(job));
}

void events_finish(EventLog *log)
{
    int64_t latest = store_latest_event(log->store);
    if (log->count > EVENTS_KEPT)
        add_reset(log, latest + 1);
    /* A reset stays in front, for the reader that has no number yet. */
    int64_t oldest = log->count > EVENTS_KEPT ? latest + 1 : latest - EVENTS_KEPT;
    if (SQL_RUN(log->store, "DELETE FROM event WHERE number < ?1", INTEGER(oldest)))
        SQL_RUN(log->store, "UPDATE event SET kind = ?2 WHERE number = ?1", INTEGER(oldest),
                INTEGER(EVENT_RESET));
}
