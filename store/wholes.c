#include "store/wholes.h"

#include "store/sql.h"

#include <stdlib.h>
#include <string.h>

static uint64_t whole_hash(const Whole *whole)
{
    uint64_t hash = number_hash((uint64_t)whole->stamp, (uint64_t)whole->status);
    hash = bytes_hash(buffer_bytes(&whole->presence), bytes_hash(buffer_bytes(&whole->mixed), hash));
    return bytes_hash(buffer_bytes(&whole->out), bytes_hash(buffer_bytes(&whole->err), hash));
}

Whole store_whole(Store *store, uint64_t id)
{
    sqlite3_stmt *row = SQL(
        store,
        "SELECT stamp, lifetime, status, file_size, hash, presence, err, mixed, out, length(live) FROM whole"
        "  WHERE id = ?1",
        INTEGER(id));
    if (!sql_row(store, row))
        return (Whole){0};
    Whole whole = {
        .stamp = sqlite3_column_int64(row, 0),
        .lifetime = (unsigned)sqlite3_column_int(row, 1),
        .status = sqlite3_column_int(row, 2),
        .lists_live_jobs = sqlite3_column_int64(row, 9) > 0,
        .file_size = (size_t)sqlite3_column_int64(row, 3),
    };
    buffer_add(&whole.presence, sql_bytes(row, 5));
    buffer_add(&whole.err, sql_bytes(row, 6));
    buffer_add(&whole.mixed, sql_bytes(row, 7));
    buffer_add(&whole.out, sql_bytes(row, 8));
    if (whole_hash(&whole) != (uint64_t)sqlite3_column_int64(row, 4))
        store_fail(store, STORE_DAMAGED, "an answer fails its checksum");
    return whole;
}

void store_put_whole(Store *store, uint64_t id, const Whole *whole, const JobKeys *live)
{
    Bytes live_keys = {(const char *)live->items, live->count * sizeof *live->items};
    SQL_RUN(store, "REPLACE INTO whole VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)", INTEGER(id),
            INTEGER(whole->stamp), INTEGER(whole->lifetime), INTEGER(whole->status),
            INTEGER(whole->file_size), INTEGER(whole_hash(whole)), BLOB(buffer_bytes(&whole->presence)),
            BLOB(buffer_bytes(&whole->err)), BLOB(buffer_bytes(&whole->mixed)),
            BLOB(buffer_bytes(&whole->out)), BLOB(live_keys));
}

/* SQLite's blobs are not aligned. */
static int compare_unaligned(const void *wanted, const void *stored)
{
    JobKey key = 0;
    memcpy(&key, stored, sizeof key);
    return (*(const JobKey *)wanted > key) - (*(const JobKey *)wanted < key);
}

size_t store_whole_count_shown(Store *store, uint64_t id, const JobKeys *jobs)
{
    sqlite3_stmt *row = jobs->count ? SQL(store, "SELECT live FROM whole WHERE id = ?1", INTEGER(id)) : NULL;
    Bytes live = sql_row(store, row) ? sql_bytes(row, 0) : (Bytes){0};
    size_t shown = 0;
    for (size_t i = 0; live.data && i < jobs->count; i++)
        shown += bsearch(&jobs->items[i], live.data, live.size / sizeof(JobKey), sizeof(JobKey),
                         compare_unaligned) != NULL;
    return shown;
}

void store_trim_wholes(Store *store, Moment before, size_t count, size_t bytes, JobKeys *files)
{
    sqlite3_stmt *row =
        sql_bind(store,
                 "SELECT stamp, file_size, length(out) + length(err) + length(mixed) + length(live)"
                 "  FROM whole ORDER BY stamp DESC",
                 NULL);
    size_t total = 0;
    size_t largest = 0;
    for (size_t place = 0; sql_row(store, row); place++) {
        Moment stamp = sqlite3_column_int64(row, 0);
        size_t file_size = (size_t)sqlite3_column_int64(row, 1);
        size_t size = file_size + (size_t)sqlite3_column_int64(row, 2);
        total += size;
        largest = size > largest ? size : largest;
        if (stamp < before || place >= count || total - largest > bytes) {
            before = later_of(before, stamp + 1);
            break;
        }
        if (file_size)
            keys_add(files, stamp);
    }
    sqlite3_reset(row);
    SQL_RUN(store, "DELETE FROM whole WHERE stamp < ?1", INTEGER(before));
}

void whole_release(Whole *whole)
{
    buffer_release(&whole->presence);
    buffer_release(&whole->out);
    buffer_release(&whole->err);
    buffer_release(&whole->mixed);
    *whole = (Whole){0};
}
