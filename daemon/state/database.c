/* The SQLite connection behind a State: opening, statements, the open transaction and failures. */
#include "state/database.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/lock.h"
#include "base/memory.h"

#define STATE_FORMAT 1
#define LEAST_PAGES_TO_GIVE_BACK 64

static const char SETTINGS[] = "PRAGMA locking_mode = EXCLUSIVE;"
                               "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA secure_delete = OFF;"
                               "PRAGMA cache_size = -16384;"
                               "PRAGMA wal_autocheckpoint = 16384;";

static const char SCHEMA[] =
    "CREATE TABLE entries(key PRIMARY KEY, value, checksum) WITHOUT ROWID;"
    "CREATE TABLE rejects(number INTEGER PRIMARY KEY AUTOINCREMENT, key_low, key_high, origin, source_id,"
    "  failure, line, UNIQUE(key_low, key_high));"
    "CREATE TABLE seen_log(keys);"
    "CREATE TABLE seen_unsorted(key);"
    "CREATE TABLE seen(key PRIMARY KEY) WITHOUT ROWID;"
    "PRAGMA user_version = " TEXT_OF(STATE_FORMAT);

typedef struct Prepared {
    const char *sql;
    sqlite3_stmt *statement;
} Prepared;

struct State {
    char *path;
    bool temporary;
    sqlite3 *db;
    pthread_mutex_t mutex;
    Prepared *prepared;
    size_t prepared_count;
    size_t prepared_capacity;
    Error failure;
    StateFlush flush;
    void *flush_context;
};

static bool check(State *state, int result) {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    if (state->failure.code < 0)
        return false;

    Error *failure = &state->failure;
    const char *cause = sqlite3_errmsg(state->db);
    if (result == SQLITE_FULL || (result == SQLITE_IOERR && sqlite3_system_errno(state->db) == ENOSPC)) {
        error_format(failure, -ENOSPC, "could not save the checkpoint in \"%s\": %m", state->path);
        error_hint(failure, "Free some space there and resume the job: it goes on from its last checkpoint.");
    } else if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR) {
        state_damaged(state, cause, failure);
    } else {
        error_format(failure, -EIO, "could not use the job's state in \"%s\": %s", state->path, cause);
        error_hint(failure, "Check that disk and resume the job: it goes on from its last checkpoint.");
    }
    return false;
}

int state_damaged(const State *state, const char *cause, Error *error) {
    error_format(error, -EUCLEAN, "the job's state in \"%s\" is damaged: %s", state->path, cause);
    return error_hint(error, "The job cannot be resumed, as what it has copied is no longer known. Check the "
                             "destination's replicas, refresh interval and the source's write block, then "
                             "start it afresh.");
}

int db_status(State *state, Error *error) {
    if (state->failure.code < 0)
        *error = state->failure;
    return state->failure.code;
}

static void execute(State *state, const char *sql) {
    if (state->failure.code == 0)
        check(state, sqlite3_exec(state->db, sql, NULL, NULL, NULL));
}

static void begin(State *state) {
    if (sqlite3_get_autocommit(state->db))
        execute(state, "BEGIN");
}

void db_script(State *state, const char *sql) {
    begin(state);
    execute(state, sql);
}

static sqlite3_stmt *prepare(State *state, const char *sql) {
    for (size_t i = 0; i < state->prepared_count; i++)
        if (state->prepared[i].sql == sql)
            return state->prepared[i].statement;

    sqlite3_stmt *statement = NULL;
    if (!check(state, sqlite3_prepare_v3(state->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
        return NULL;
    GROW(state->prepared, state->prepared_capacity, state->prepared_count + 1);
    state->prepared[state->prepared_count++] = (Prepared){sql, statement};
    return statement;
}

DbRows db_query_values(State *state, const char *sql, const DbValue *values) {
    sqlite3_stmt *statement = prepare(state, sql);
    int count = statement ? sqlite3_bind_parameter_count(statement) : 0;
    for (int i = 0; i < count; i++) {
        const DbValue *value = &values[i];
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): there is a value for each parameter
        check(state, value->is_integer ? sqlite3_bind_int64(statement, i + 1, value->integer)
                                       : sqlite3_bind_blob64(statement, i + 1, value->bytes.data,
                                                             value->bytes.size, SQLITE_STATIC));
    }
    return (DbRows){state, statement};
}

bool db_next(DbRows *rows) {
    if (!rows->statement)
        return false;
    int result = sqlite3_step(rows->statement);
    return check(rows->state, result) && result == SQLITE_ROW;
}

void db_rows_done(DbRows *rows) {
    sqlite3_reset(rows->statement);
}

Slice db_bytes(const DbRows *rows, int column) {
    if (sqlite3_column_type(rows->statement, column) == SQLITE_NULL)
        return (Slice){0};
    const char *data = sqlite3_column_blob(rows->statement, column);
    return (Slice){data ? data : "", (size_t)sqlite3_column_bytes(rows->statement, column)};
}

int64_t db_run_values(State *state, const char *sql, const DbValue *values) {
    begin(state);
    if (state->failure.code < 0)
        return 0;
    _cleanup_(db_rows_done) DbRows rows = db_query_values(state, sql, values);
    db_next(&rows);
    return sqlite3_changes64(state->db);
}

int64_t db_number_values(State *state, const char *sql, const DbValue *values) {
    _cleanup_(db_rows_done) DbRows rows = db_query_values(state, sql, values);
    return db_next(&rows) ? db_int(&rows, 0) : 0;
}

static int open_file(State *state, Error *error) {
    if (!state->temporary) {
        /* Rejects hold documents. SQLite gives its journal the database's mode. */
        _cleanup_close_ int fd = open(state->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (fd < 0)
            return error_from_errno(error, "could not open \"%s\": %m", state->path);
    }
    check(state, sqlite3_open_v2(state->temporary ? "" : state->path, &state->db,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
    execute(state, SETTINGS);

    int64_t format = db_number(state, "PRAGMA user_version", DB_NULL);
    if (format > STATE_FORMAT) {
        error_format(error, -EPROTO, "\"%s\" has format %lld, and this release reads up to %d", state->path,
                     (long long)format, STATE_FORMAT);
        return error_hint(error, "Resume the job with the release that started it.");
    }
    if (format == 0)
        db_script(state, SCHEMA);
    return db_status(state, error);
}

int state_open(const char *folder, State **ret_state, Error *error) {
    _cleanup_(state_closep) State *state = xcalloc(1, sizeof *state);
    state->path = folder ? xasprintf("%s/" STATE_FILE, folder) : xstrdup("a temporary file");
    state->temporary = !folder;

    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&state->mutex, &recursive);

    int r = open_file(state, error);
    if (r < 0) {
        state->failure = *error; /* so that closing leaves the file alone */
        return r;
    }
    *ret_state = TAKE_PTR(state);
    return 0;
}

/* A finished job's folder is kept for long, and would keep the room that its sweeps took. */
static void give_back_room(State *state) {
    if (state->temporary || state->failure.code < 0 || !sqlite3_get_autocommit(state->db))
        return;
    int64_t unused = db_number(state, "PRAGMA freelist_count", DB_NULL);
    if (unused >= LEAST_PAGES_TO_GIVE_BACK && unused > db_number(state, "PRAGMA page_count", DB_NULL) / 2)
        execute(state, "VACUUM");
}

void state_close(State *state) {
    if (!state)
        return;
    give_back_room(state);
    for (size_t i = 0; i < state->prepared_count; i++)
        sqlite3_finalize(state->prepared[i].statement);
    sqlite3_close(state->db);
    pthread_mutex_destroy(&state->mutex);
    free(state->prepared);
    free(state->path);
    free(state);
}

int state_commit(State *state, Error *error) {
    LOCK_SCOPE(&state->mutex);
    if (state->failure.code == 0 && state->flush) {
        Error failure;
        if (state->flush(state->flush_context, &failure) < 0)
            state->failure = failure;
    }
    if (!sqlite3_get_autocommit(state->db))
        execute(state, "COMMIT");
    return db_status(state, error);
}

void state_set_flush(State *state, StateFlush flush, void *context) {
    LOCK_SCOPE(&state->mutex);
    state->flush = flush;
    state->flush_context = context;
}

pthread_mutex_t *state_mutex(State *state) {
    return &state->mutex;
}
