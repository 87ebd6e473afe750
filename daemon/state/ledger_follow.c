#include "state/ledger_follow.h"

#include "base/lock.h"
#include "state/ledger_table.h"

_Static_assert(LEDGER_CELL == 1 << 10, "the SQL below shifts by 10");

static const char SUMS[] =
    "CREATE TABLE cells(part, cell, count, PRIMARY KEY(part, cell)) WITHOUT ROWID;"
    "INSERT INTO cells SELECT part, position >> 10, count(*) FROM ledger GROUP BY 1, 2;"
    "CREATE TRIGGER ledger_added AFTER INSERT ON ledger BEGIN"
    "  INSERT INTO cells VALUES(new.part, new.position >> 10, 1)"
    "    ON CONFLICT(part, cell) DO UPDATE SET count = count + 1; END;"
    "CREATE TRIGGER ledger_removed AFTER DELETE ON ledger BEGIN"
    "  UPDATE cells SET count = count - 1 WHERE part = old.part AND cell = old.position >> 10; END;";

int ledger_start_following(Ledger *ledger, Error *error) {
    LOCK_SCOPE(state_mutex(ledger->state));
    ledger_index_sources(ledger);
    ledger_index_destinations(ledger);
    if (!db_number(ledger->state, "SELECT 1 FROM sqlite_master WHERE name = 'cells'", DB_NULL))
        db_script(ledger->state, SUMS);
    return db_status(ledger->state, error);
}

int64_t ledger_count(Ledger *ledger, uint32_t part) {
    LOCK_SCOPE(state_mutex(ledger->state));
    return db_number(ledger->state, "SELECT sum(count) FROM cells WHERE part = ?", DB_INT(part));
}

int64_t ledger_extent(Ledger *ledger, uint32_t part) {
    LOCK_SCOPE(state_mutex(ledger->state));
    return db_number(ledger->state, "SELECT max(position) + 1 FROM ledger WHERE part = ?", DB_INT(part));
}

void ledger_histogram(Ledger *ledger, uint32_t part, int64_t start, int64_t width, size_t cells,
                      int64_t *ret_counts) {
    LOCK_SCOPE(state_mutex(ledger->state));
    const char *sql =
        width >= LEDGER_CELL
            ? "SELECT cell << 10, count FROM cells WHERE part = ? AND cell >= ? >> 10 AND cell < ? >> 10"
            : "SELECT position, 1 FROM ledger WHERE part = ? AND position >= ? AND position < ?";
    memset(ret_counts, 0, cells * sizeof *ret_counts);
    DB_QUERY(rows, ledger->state, sql, DB_INT(part), DB_INT(start), DB_INT(start + width * (int64_t)cells));
    while (db_next(&rows))
        ret_counts[(db_int(&rows, 0) - start) / width] += db_int(&rows, 1);
}

#define IN_RANGE "part = ?1 AND position >= ?2 AND position < ?3"

void ledger_vanish(Ledger *ledger, uint32_t part, int64_t start, int64_t end,
                   void (*forget)(void *context, DocumentKey key), void *context) {
    State *state = ledger->state;
    LOCK_SCOPE(state_mutex(state));
    const DbValue values[] = {DB_INT(part), DB_INT(start), DB_INT(end), DB_INT(PRESENCE_WRITTEN),
                              DB_INT(PRESENCE_UNKNOWN)};
    _cleanup_(db_rows_done) DbRows rows =
        db_query_values(state, "SELECT key_low, key_high FROM ledger WHERE " IN_RANGE, values);
    while (db_next(&rows))
        forget(context, (DocumentKey){(uint64_t)db_int(&rows, 0), (uint64_t)db_int(&rows, 1)});
    db_run_values(state,
                  "INSERT INTO stale SELECT " LEDGER_ADDRESS ", version FROM ledger WHERE " IN_RANGE
                  " AND presence IN (?4, ?5)",
                  values);
    db_run_values(state, "DELETE FROM ledger WHERE " IN_RANGE, values);
}

void ledger_add_redo(Ledger *ledger, uint32_t part, int64_t position) {
    LOCK_SCOPE(state_mutex(ledger->state));
    db_run(ledger->state, "INSERT OR IGNORE INTO redo VALUES(?, ?)", DB_INT(part), DB_INT(position));
}

bool ledger_has_redo(Ledger *ledger) {
    LOCK_SCOPE(state_mutex(ledger->state));
    return db_number(ledger->state, "SELECT 1 FROM redo", DB_NULL);
}

int ledger_take_redo(Ledger *ledger,
                     int (*visit)(void *context, uint32_t part, int64_t position, Error *error),
                     void *context, Error *error) {
    LOCK_SCOPE(state_mutex(ledger->state));
    DB_QUERY(rows, ledger->state, "SELECT part, position FROM redo", DB_NULL);
    while (db_next(&rows)) {
        int r = visit(context, (uint32_t)db_int(&rows, 0), db_int(&rows, 1), error);
        if (r < 0)
            return r;
    }
    db_run(ledger->state, "DELETE FROM redo WHERE true", DB_NULL);
    return db_status(ledger->state, error);
}

bool ledger_has_stale(Ledger *ledger) {
    LOCK_SCOPE(state_mutex(ledger->state));
    return db_number(ledger->state, "SELECT 1 FROM stale", DB_NULL);
}

/* Returns whether a living document has this very address, so that there is nothing to delete. One with
 * another routing may lie on the same shard and be deleted with it. Either must be written again, except
 * where it cannot have been overwritten. */
static bool spare_survivors(Ledger *ledger, const Address *stale) {
    bool occupied = false;
    DB_QUERY(rows, ledger->state,
             "SELECT part, position, key_low, to_routing FROM ledger "
             "WHERE to_key = ? AND to_index = ? AND to_id = ? AND presence != ?",
             DB_INT(ledger_address_key(ledger, stale)), DB_BYTES(stale->index), DB_BYTES(stale->id),
             DB_INT(PRESENCE_NONE));
    while (db_next(&rows)) {
        bool same_routing = slice_equal(db_bytes(&rows, 3), stale->routing);
        occupied |= same_routing;
        if (same_routing && !ledger->rules.overwrite)
            continue;
        ledger_add_redo(ledger, (uint32_t)db_int(&rows, 0), db_int(&rows, 1));
        db_run(ledger->state,
               "UPDATE ledger SET hash = 0, presence = CASE presence WHEN ? THEN ? ELSE presence END "
               "WHERE part = ? AND position = ? AND key_low = ?",
               DB_INT(PRESENCE_WRITTEN), DB_INT(PRESENCE_UNKNOWN), DB_INT(db_int(&rows, 0)),
               DB_INT(db_int(&rows, 1)), DB_INT(db_int(&rows, 2)));
    }
    return occupied;
}

void ledger_read_stale(Ledger *ledger, int64_t *after, size_t limit, Batch *batch) {
    LOCK_SCOPE(state_mutex(ledger->state));
    DB_QUERY(rows, ledger->state,
             "SELECT rowid, " LEDGER_ADDRESS ", version FROM stale WHERE rowid > ? LIMIT ?", DB_INT(*after),
             DB_INT(limit));
    while (db_next(&rows)) {
        *after = db_int(&rows, 0);
        Address to = ledger_keep_address(&rows, 1, &batch->arena);
        if (spare_survivors(ledger, &to))
            continue;
        Hit *hit = batch_add(batch);
        hit->from = hit->to = to;
        hit->operation = OPERATION_DELETE;
        /* Without it the delete would raise an external version, and bar the document's return. */
        hit->version = db_int(&rows, 5);
    }
}

void ledger_clear_stale(Ledger *ledger, int64_t through) {
    LOCK_SCOPE(state_mutex(ledger->state));
    db_run(ledger->state, "DELETE FROM stale WHERE rowid <= ?", DB_INT(through));
}
