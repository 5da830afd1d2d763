#include "store/sql.h"

#include "common/memory.h"

#include <stdio.h>

void store_fail(Store *store, StoreHealth health, const char *cause)
{
    if (store->health != STORE_OK)
        return;
    store->health = health;
    snprintf(store->problem, sizeof store->problem, "%s", cause);
}

/* Our statements are constant, so a plain error means that the tables are not the ones we made. */
bool sql_check(Store *store, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    bool damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR ||
                   result == SQLITE_CONSTRAINT || result == SQLITE_PROTOCOL;
    store_fail(store, damaged ? STORE_DAMAGED : STORE_FAILED, sqlite3_errmsg(store->database));
    return false;
}

const char *store_problem(const Store *store)
{
    return store->problem;
}

static sqlite3_stmt *prepared(Store *store, const char *text)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        if (store->prepared[i].text == text)
            return store->prepared[i].statement;
    sqlite3_stmt *statement = NULL;
    if (!sql_check(store, sqlite3_prepare_v3(store->database, text, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                                             NULL)))
        return NULL;
    store->prepared =
        make_room(store->prepared, store->prepared_count, &store->prepared_capacity, sizeof *store->prepared);
    store->prepared[store->prepared_count++] = (Prepared){text, statement};
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const SqlValue *value)
{
    const char *data = value->bytes.data ? value->bytes.data : "";
    switch (value->type) {
    case SQL_INTEGER:
        return sqlite3_bind_int64(statement, index, value->number);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, index, data, value->bytes.size, SQLITE_STATIC);
    case SQL_TEXT:
        return sqlite3_bind_text64(statement, index, data, value->bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *sql_bind(Store *store, const char *text, const SqlValue *values)
{
    sqlite3_stmt *statement = store->health == STORE_OK ? prepared(store, text) : NULL;
    if (!statement)
        return NULL;
    sqlite3_reset(statement);
    for (int i = 0; values && values[i].type != SQL_NO_VALUE; i++)
        if (!sql_check(store, bind_value(statement, i + 1, &values[i])))
            return NULL;
    return statement;
}

bool sql_row(Store *store, sqlite3_stmt *statement)
{
    if (!statement || store->health != STORE_OK)
        return false;
    int result = sqlite3_step(statement);
    return sql_check(store, result) && result == SQLITE_ROW;
}

size_t sql_run(Store *store, sqlite3_stmt *statement)
{
    sql_row(store, statement);
    return store->health == STORE_OK ? (size_t)sqlite3_changes(store->database) : 0;
}

int64_t sql_number(Store *store, sqlite3_stmt *statement)
{
    int64_t number = sql_row(store, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return number;
}

void sql_script(Store *store, const char *script)
{
    if (store->health == STORE_OK)
        sql_check(store, sqlite3_exec(store->database, script, NULL, NULL, NULL));
}

Bytes sql_bytes(sqlite3_stmt *statement, int column)
{
    const char *data = sqlite3_column_blob(statement, column);
    return (Bytes){data, (size_t)sqlite3_column_bytes(statement, column)};
}
