/* Prepared statements with bound values, for the files of this folder. */
#ifndef QSHIELD_STORE_SQL_H
#define QSHIELD_STORE_SQL_H

#include "common/bytes.h"
#include "store/health.h"

#include <sqlite3.h>

typedef struct {
    const char *text;
    sqlite3_stmt *statement;
} Prepared;

struct Store {
    sqlite3 *database;
    StoreHealth health;
    StoreHealth opening; /* what every transaction starts from */
    bool writing;
    char problem[256];
    Prepared *prepared;
    size_t prepared_count;
    size_t prepared_capacity;
};

/* Whether a result of SQLite is good. If not, the store fails. */
bool sql_check(Store *store, int result);

typedef struct {
    enum { SQL_NO_VALUE, SQL_NULL, SQL_INTEGER, SQL_BLOB, SQL_TEXT } type;
    int64_t number;
    Bytes bytes;
} SqlValue;

#define INTEGER(value) ((SqlValue){SQL_INTEGER, (int64_t)(value), {0}})
#define BLOB(value) ((SqlValue){SQL_BLOB, 0, (value)})
#define TEXT(value) ((SqlValue){SQL_TEXT, 0, (value)})
#define NO_VALUE ((SqlValue){SQL_NULL, 0, {0}})

/*
 * Binds the values to ?1, ?2 and so on. Statements are cached by the address of `text`, which must be a
 * constant. Bound bytes are not copied. Gives NULL after a failure, which the functions below accept.
 */
#define SQL(store, text, ...) sql_bind(store, text, (const SqlValue[]){__VA_ARGS__, {SQL_NO_VALUE, 0, {0}}})
#define SQL_RUN(store, text, ...) sql_run(store, SQL(store, text, __VA_ARGS__))

/* `values` may be NULL. */
sqlite3_stmt *sql_bind(Store *store, const char *text, const SqlValue *values);
/* Steps to the next row. */
bool sql_row(Store *store, sqlite3_stmt *statement);
/* Runs a change, and returns how many rows it changed. */
size_t sql_run(Store *store, sqlite3_stmt *statement);
/* The first column of the first row, or 0. */
int64_t sql_number(Store *store, sqlite3_stmt *statement);
/* Several statements without values, not cached. */
void sql_script(Store *store, const char *script);

/* Valid until the statement moves on. */
Bytes sql_bytes(sqlite3_stmt *statement, int column);

/* Brings the tables to this version's format, inside a write transaction. */
void schema_migrate(Store *store);
/* Empties the tables whose moments count from an earlier boot. */
void schema_forget_boot(Store *store);

#endif
