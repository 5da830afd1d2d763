#include "store/views.h"

#include "store/sql.h"

static uint64_t view_hash(const StoredView *view)
{
    return bytes_hash(buffer_bytes(&view->header), number_hash((uint64_t)view->swept, view->variant));
}

StoredView store_view(Store *store, uint64_t id)
{
    StoredView view = {.id = id};
    sqlite3_stmt *row = SQL(
        store, "SELECT revised, swept, offered, variant, size, records, hash, header FROM view WHERE id = ?1",
        INTEGER(id));
    if (!sql_row(store, row))
        return view;
    view.revised = sqlite3_column_int64(row, 0);
    view.swept = sqlite3_column_int64(row, 1);
    view.offered = sqlite3_column_int64(row, 2);
    view.variant = (unsigned)sqlite3_column_int(row, 3);
    view.size = (size_t)sqlite3_column_int64(row, 4);
    view.records = (size_t)sqlite3_column_int64(row, 5);
    buffer_add(&view.header, sql_bytes(row, 7));
    if (view_hash(&view) != (uint64_t)sqlite3_column_int64(row, 6))
        store_fail(store, STORE_DAMAGED, "a view fails its checksum");
    return view;
}

void store_put_view(Store *store, const StoredView *view)
{
    SQL_RUN(store, "REPLACE INTO view VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)", INTEGER(view->id),
            INTEGER(view->revised), INTEGER(view->swept), INTEGER(view->offered), INTEGER(view->variant),
            INTEGER(view->size), INTEGER(view->records), INTEGER(view_hash(view)),
            BLOB(buffer_bytes(&view->header)));
}

void store_trim_views(Store *store, Moment before, size_t count)
{
    JobKeys ids = {0};
    sqlite3_stmt *row = sql_bind(store, "SELECT id, revised FROM view ORDER BY revised DESC", NULL);
    for (size_t place = 0; sql_row(store, row); place++)
        if (place >= count || sqlite3_column_int64(row, 1) < before)
            keys_add(&ids, sqlite3_column_int64(row, 0));
    for (size_t i = 0; i < ids.count; i++) {
        SQL_RUN(store, "DELETE FROM view WHERE id = ?1", INTEGER(ids.items[i]));
        SQL_RUN(store, "DELETE FROM member WHERE view = ?1", INTEGER(ids.items[i]));
        SQL_RUN(store, "DELETE FROM piece WHERE view = ?1", INTEGER(ids.items[i]));
        store_drop_batches(store, (uint64_t)ids.items[i]);
    }
    keys_release(&ids);
}

static Member read_member(sqlite3_stmt *row)
{
    return (Member){true, sqlite3_column_int(row, 0), sqlite3_column_int64(row, 1)};
}

Member store_member(Store *store, uint64_t view, JobKey key)
{
    sqlite3_stmt *row = SQL(store, "SELECT suspect, stamp FROM member WHERE view = ?1 AND key = ?2",
                            INTEGER(view), INTEGER(key));
    return sql_row(store, row) ? read_member(row) : (Member){0};
}

void store_put_member(Store *store, uint64_t view, JobKey key, Moment stamp, bool suspect)
{
    SQL_RUN(store, "REPLACE INTO member VALUES (?1, ?2, ?3, ?4)", INTEGER(view), INTEGER(key), INTEGER(stamp),
            INTEGER(suspect));
}

void store_drop_member(Store *store, uint64_t view, JobKey key)
{
    SQL_RUN(store, "DELETE FROM member WHERE view = ?1 AND key = ?2", INTEGER(view), INTEGER(key));
}

void store_members_after(Store *store, uint64_t view, JobKey key, size_t most, JobKeys *keys)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT key FROM member WHERE view = ?1 AND key > ?2 ORDER BY key LIMIT ?3", INTEGER(view),
            INTEGER(key), INTEGER(most));
    while (sql_row(store, row))
        keys_add(keys, sqlite3_column_int64(row, 0));
}

void store_each_member(Store *store, uint64_t view, void (*visit)(void *context, JobKey key, Member member),
                       void *context)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT suspect, stamp, key FROM member WHERE view = ?1 ORDER BY key", INTEGER(view));
    while (sql_row(store, row))
        visit(context, sqlite3_column_int64(row, 2), read_member(row));
}

bool slot_precedes(Slot a, Slot b)
{
    return a.key != b.key ? a.key < b.key : a.job != b.job ? a.job < b.job : a.nth < b.nth;
}

uint64_t slot_hash(Slot slot)
{
    return number_hash((uint64_t)slot.key, number_hash((uint64_t)slot.job, slot.nth));
}

uint64_t piece_hash(const StoredPiece *piece)
{
    uint64_t seed = number_hash((uint64_t)piece->alias, slot_hash(piece->slot) + piece->flags);
    return bytes_hash(piece->bytes, bytes_hash(piece->tag, seed));
}

static StoredPiece read_slot(sqlite3_stmt *row)
{
    return (StoredPiece){
        .slot = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                 (uint32_t)sqlite3_column_int64(row, 2)},
        .hash = (uint64_t)sqlite3_column_int64(row, 3),
        .flags = (unsigned)sqlite3_column_int(row, 4),
    };
}

void store_each_piece(Store *store, uint64_t view, JobKey key, JobKey job, PieceVisitor *visit, void *context)
{
    sqlite3_stmt *row = SQL(store,
                            "SELECT key, job, nth, hash, flags, alias, tag, bytes FROM piece "
                            "WHERE view = ?1 AND key = ?2 AND job BETWEEN ?3 AND ?4 ORDER BY job, nth",
                            INTEGER(view), INTEGER(key), INTEGER(job == key ? INT64_MIN : job),
                            INTEGER(job == key ? INT64_MAX : job));
    while (sql_row(store, row)) {
        StoredPiece piece = read_slot(row);
        piece.alias = sqlite3_column_int64(row, 5);
        piece.tag = sql_bytes(row, 6);
        piece.bytes = sql_bytes(row, 7);
        if (piece_hash(&piece) != piece.hash)
            store_fail(store, STORE_DAMAGED, "a job's record fails its checksum");
        else if (!visit(context, &piece))
            return;
    }
}

void store_each_slot(Store *store, uint64_t view, JobKey first, JobKey last, PieceVisitor *visit,
                     void *context)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT key, job, nth, hash, flags FROM piece WHERE view = ?1 AND key BETWEEN ?2 AND ?3",
            INTEGER(view), INTEGER(first), INTEGER(last));
    while (sql_row(store, row)) {
        StoredPiece piece = read_slot(row);
        if (!visit(context, &piece))
            return;
    }
}

void store_put_piece(Store *store, uint64_t view, const StoredPiece *piece, bool is_new)
{
    static const char INSERT[] = "INSERT INTO piece VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)";
    static const char UPDATE[] = "UPDATE piece SET hash = ?5, flags = ?6, alias = ?7, tag = ?8, bytes = ?9 "
                                 "WHERE view = ?1 AND key = ?2 AND job = ?3 AND nth = ?4";
    size_t written =
        SQL_RUN(store, is_new ? INSERT : UPDATE, INTEGER(view), INTEGER(piece->slot.key),
                INTEGER(piece->slot.job), INTEGER(piece->slot.nth), INTEGER(piece->hash),
                INTEGER(piece->flags), INTEGER(piece->alias), BLOB(piece->tag), BLOB(piece->bytes));
    if (written != 1)
        store_fail(store, STORE_DAMAGED, "a job's record is missing or doubled");
}

void store_drop_piece(Store *store, uint64_t view, Slot slot)
{
    SQL_RUN(store, "DELETE FROM piece WHERE view = ?1 AND key = ?2 AND job = ?3 AND nth = ?4", INTEGER(view),
            INTEGER(slot.key), INTEGER(slot.job), INTEGER(slot.nth));
}

void store_put_batch(Store *store, uint64_t view, Moment stamp, JobKey last_key, Bytes footer, Bytes sequence)
{
    SQL_RUN(store, "REPLACE INTO batch VALUES (?1, ?2, ?3, ?4, ?5, ?6)", INTEGER(view), INTEGER(stamp),
            INTEGER(last_key), INTEGER(bytes_hash(footer, 0)), BLOB(footer), BLOB(sequence));
}

void store_drop_batches(Store *store, uint64_t view)
{
    SQL_RUN(store, "DELETE FROM batch WHERE view = ?1", INTEGER(view));
}

int64_t store_find_batch(Store *store, uint64_t view, Moment stamp, JobKey key, Buffer *footer)
{
    sqlite3_stmt *row =
        SQL(store,
            "SELECT rowid, hash, footer FROM batch WHERE view = ?1 AND stamp = ?2 AND last_key >= ?3 "
            "ORDER BY last_key LIMIT 1",
            INTEGER(view), INTEGER(stamp), INTEGER(key));
    if (!sql_row(store, row))
        return 0;
    if (footer) {
        buffer_set(footer, sql_bytes(row, 2));
        if (bytes_hash(buffer_bytes(footer), 0) != (uint64_t)sqlite3_column_int64(row, 1))
            store_fail(store, STORE_DAMAGED, "a footer fails its checksum");
    }
    return sqlite3_column_int64(row, 0);
}

Bytes store_batch_sequence(Store *store, int64_t batch)
{
    sqlite3_stmt *row = SQL(store, "SELECT sequence FROM batch WHERE rowid = ?1", INTEGER(batch));
    return sql_row(store, row) ? sql_bytes(row, 0) : (Bytes){0};
}
