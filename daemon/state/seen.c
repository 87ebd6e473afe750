#include "state/seen.h"

#include "state/database.h"

void seen_note(State *state, const DocumentKey *keys, size_t count) {
    if (count > 0)
        db_run(state, "INSERT INTO seen_log VALUES(?)",
               DB_BYTES(((Slice){(const char *)keys, count * sizeof *keys})));
}

static void unpack_log(State *state) {
    DB_QUERY(rows, state, "SELECT keys FROM seen_log", DB_NULL);
    while (db_next(&rows)) {
        Slice keys = db_bytes(&rows, 0);
        for (size_t at = 0; at + sizeof(DocumentKey) <= keys.size; at += sizeof(DocumentKey))
            db_run(state, "INSERT INTO seen_unsorted VALUES(?)",
                   DB_BYTES(((Slice){keys.data + at, sizeof(DocumentKey)})));
    }
}

void seen_index(State *state) {
    unpack_log(state);
    /* In key order, which fills the tree page by page where the log's order would touch them at random. */
    db_script(state, "INSERT OR IGNORE INTO seen SELECT key FROM seen_unsorted ORDER BY key;"
                     "DELETE FROM seen_unsorted; DELETE FROM seen_log;");
}

bool seen_has(State *state, DocumentKey key) {
    return db_number(state, "SELECT 1 FROM seen WHERE key = ?",
                     DB_BYTES(((Slice){(const char *)&key, sizeof key})));
}
