/* SQL for the tables of the state database. Callers hold state_mutex().
 *
 * A failure sticks to the state, because SQLite may have rolled back what memory already counts on: later
 * statements do nothing, no commit follows, and db_status() reports it. So check once, at the end. */
#pragma once

#include <sqlite3.h>

#include "state/state.h"

typedef struct DbValue {
    bool is_integer;
    int64_t integer;
    Slice bytes; /* absent is NULL */
} DbValue;

#define DB_INT(value) ((DbValue){.is_integer = true, .integer = (int64_t)(value)})
#define DB_BYTES(slice) ((DbValue){.bytes = (slice)})
#define DB_NULL ((DbValue){0})

typedef struct DbRows {
    State *state;
    sqlite3_stmt *statement;
} DbRows;

/* `sql` is a literal: it is prepared once and found again by its address. The values are borrowed. */
DbRows db_query_values(State *state, const char *sql, const DbValue *values);
bool db_next(DbRows *rows);
void db_rows_done(DbRows *rows);

/* Returns how many rows it changed. */
int64_t db_run_values(State *state, const char *sql, const DbValue *values);

/* The first column of the first row, or 0. */
int64_t db_number_values(State *state, const char *sql, const DbValue *values);

#define DB_VALUES(...) ((const DbValue[]){__VA_ARGS__})
#define DB_QUERY(rows, state, sql, ...)                                                                      \
    _cleanup_(db_rows_done) DbRows rows = db_query_values(state, sql, DB_VALUES(__VA_ARGS__))
#define db_run(state, sql, ...) db_run_values(state, sql, DB_VALUES(__VA_ARGS__))
#define db_number(state, sql, ...) db_number_values(state, sql, DB_VALUES(__VA_ARGS__))

/* Several statements without values. */
void db_script(State *state, const char *sql);

int db_status(State *state, Error *error);

static inline int64_t db_int(const DbRows *rows, int column) {
    return sqlite3_column_int64(rows->statement, column);
}

/* Valid until the next row. */
Slice db_bytes(const DbRows *rows, int column);
