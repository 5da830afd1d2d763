#include "store/store.h"

#include "common/log.h"
#include "common/memory.h"
#include "store/sql.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BUSY_MILLISECONDS = 2000 };

/* SQLite has one writer; a mutex queues the others without polling. */
static pthread_mutex_t writer_lock = PTHREAD_MUTEX_INITIALIZER;

static Store *open_with(const char *path, int flags)
{
    Store *store = allocate(sizeof *store);
    if (sql_check(store, sqlite3_open_v2(path, &store->database, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
        sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
        /* Else a statement that may use a partial index is compiled again for each new value. */
        sqlite3_db_config(store->database, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    }
    /* A crash of the machine may damage an unsynced file, and then it is rebuilt. */
    sql_script(store, "PRAGMA synchronous = OFF; PRAGMA secure_delete = FAST; PRAGMA temp_store = FILE;"
                      "PRAGMA journal_size_limit = 4194304");
    store->opening = store->health;
    return store;
}

Store *store_connect(const char *path)
{
    return open_with(path, SQLITE_OPEN_READWRITE);
}

static Store *prepare_once(const char *path, const char *boot_id)
{
    Store *store = open_with(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    sql_script(store, "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
    store->opening = store->health;
    store_begin_writing(store);
    schema_migrate(store);
    int64_t boot = (int64_t)bytes_hash(bytes_of(boot_id), 0);
    if (store_value(store, "boot") != boot) {
        schema_forget_boot(store);
        store_set_value(store, "boot", boot);
    }
    store->opening = store_end(store);
    return store;
}

Store *store_prepare(const char *path, const char *boot_id)
{
    /* The statistics put one lock round every allocation, which a refresh would contend for with callers. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    Store *store = prepare_once(path, boot_id);
    if (store->opening == STORE_DAMAGED) {
        log_line("setting the store %s aside: %s", path, store->problem);
        store_close(store);
        store_set_aside(path);
        store = prepare_once(path, boot_id);
    }
    if (store->opening != STORE_OK)
        log_line("cannot open the store %s: %s", path, store->problem);
    return store;
}

void store_close(Store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    sqlite3_close(store->database);
    free(store->prepared);
    free(store);
}

void store_set_aside(const char *path)
{
    static const char *const COMPANIONS[] = {"-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++) {
        char *companion = formatted("%s%s", path, COMPANIONS[i]);
        unlink(companion);
        free(companion);
    }
    char *aside = formatted("%s.damaged", path);
    if (rename(path, aside) != 0)
        unlink(path);
    free(aside);
}

void store_begin_reading(Store *store)
{
    store->health = store->opening;
    sql_run(store, sql_bind(store, "BEGIN", NULL));
}

void store_begin_writing(Store *store)
{
    pthread_mutex_lock(&writer_lock);
    store->writing = true;
    store->health = store->opening;
    sql_run(store, sql_bind(store, "BEGIN IMMEDIATE", NULL));
}

StoreHealth store_end(Store *store)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        if (sqlite3_stmt_busy(store->prepared[i].statement))
            sqlite3_reset(store->prepared[i].statement);
    sql_run(store, sql_bind(store, "COMMIT", NULL));
    if (store->database && !sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    if (store->writing)
        pthread_mutex_unlock(&writer_lock);
    store->writing = false;
    return store->health;
}

int64_t store_version(Store *store)
{
    return sql_number(store, sql_bind(store, "PRAGMA data_version", NULL));
}

void store_shrink(Store *store)
{
    sql_script(store, "PRAGMA incremental_vacuum");
}

void store_empty_log(Store *store)
{
    if (!store->database)
        return;
    pthread_mutex_lock(&writer_lock);
    sqlite3_busy_timeout(store->database, 0);
    sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    pthread_mutex_unlock(&writer_lock);
}

int64_t store_value(Store *store, const char *name)
{
    return sql_number(store, SQL(store, "SELECT value FROM state WHERE name = ?1", TEXT(bytes_of(name))));
}

void store_set_value(Store *store, const char *name, int64_t value)
{
    SQL_RUN(store,
            "INSERT INTO state VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2 WHERE value != ?2",
            TEXT(bytes_of(name)), INTEGER(value));
}

bool store_memo(Store *store, MemoKind kind, uint64_t key, int64_t written_after, Buffer *content)
{
    sqlite3_stmt *row =
        SQL(store, "SELECT content, hash FROM memo WHERE kind = ?1 AND key = ?2 AND written > ?3",
            INTEGER(kind), INTEGER(key), INTEGER(written_after));
    if (!sql_row(store, row) || bytes_hash(sql_bytes(row, 0), key) != (uint64_t)sqlite3_column_int64(row, 1))
        return false;
    buffer_set(content, sql_bytes(row, 0));
    return true;
}

void store_set_memo(Store *store, MemoKind kind, uint64_t key, Bytes content)
{
    SQL_RUN(store, "REPLACE INTO memo VALUES (?1, ?2, ?3, ?4, ?5)", INTEGER(kind), INTEGER(key),
            INTEGER(time(NULL)), INTEGER(bytes_hash(content, key)), BLOB(content));
}

void store_trim_memos(Store *store, size_t count)
{
    SQL_RUN(store,
            "DELETE FROM memo WHERE rowid IN (SELECT rowid FROM memo ORDER BY rowid DESC LIMIT -1 OFFSET ?1)",
            INTEGER(count));
}
