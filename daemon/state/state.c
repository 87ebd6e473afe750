/* The state's entries: JSON values by key. Each has a checksum, since a cursor that the disk altered would
 * skip documents without a sign. */
#include "state/state.h"

#include <xxhash.h>

#include "base/lock.h"
#include "base/memory.h"
#include "state/database.h"

static int64_t checksum(Slice text) {
    return (int64_t)XXH3_64bits(text.data, text.size);
}

static int read_value(const DbRows *rows, json_t **ret_value, Error *error) {
    Slice text = db_bytes(rows, 0);
    *ret_value = checksum(text) == db_int(rows, 1)
                     ? json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
                     : NULL;
    return *ret_value ? 0 : state_damaged(rows->state, "an entry does not match its checksum", error);
}

int state_get(State *state, const char *key, json_t **ret_value, Error *error) {
    LOCK_SCOPE(state_mutex(state));
    *ret_value = NULL;
    DB_QUERY(rows, state, "SELECT value, checksum FROM entries WHERE key = ?", DB_BYTES(slice_of(key)));
    return db_next(&rows) ? read_value(&rows, ret_value, error) : db_status(state, error);
}

int state_list(State *state, const char *prefix, json_t **ret_entries, Error *error) {
    LOCK_SCOPE(state_mutex(state));
    _cleanup_free_ char *past = xasprintf("%s\xff", prefix);
    json_auto_t *entries = json_object();
    DB_QUERY(rows, state, "SELECT value, checksum, key FROM entries WHERE key >= ? AND key < ?",
             DB_BYTES(slice_of(prefix)), DB_BYTES(slice_of(past)));
    while (db_next(&rows)) {
        json_t *value = NULL;
        int r = read_value(&rows, &value, error);
        if (r < 0)
            return r;
        Slice key = db_bytes(&rows, 2);
        json_object_setn_new(entries, key.data + strlen(prefix), key.size - strlen(prefix), value);
    }
    int r = db_status(state, error);
    if (r == 0)
        *ret_entries = TAKE_PTR(entries);
    return r;
}

int state_put(State *state, const char *key, const json_t *value, Error *error) {
    LOCK_SCOPE(state_mutex(state));
    if (!value) {
        db_run(state, "DELETE FROM entries WHERE key = ?", DB_BYTES(slice_of(key)));
        return db_status(state, error);
    }
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append_json(&text, value);
    /* An unchanged entry dirties no page, so an idle job's checkpoints write nothing. */
    db_run(state,
           "INSERT INTO entries VALUES(?1, ?2, ?3) "
           "ON CONFLICT(key) DO UPDATE SET value = ?2, checksum = ?3 WHERE value != ?2",
           DB_BYTES(slice_of(key)), DB_BYTES(buffer_slice(&text)), DB_INT(checksum(buffer_slice(&text))));
    return db_status(state, error);
}

int state_record(State *state, const char *key, const json_t *value, Error *error) {
    int r = state_put(state, key, value, error);
    return r < 0 ? r : state_commit(state, error);
}
