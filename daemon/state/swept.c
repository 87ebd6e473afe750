#include "state/swept.h"

#include "base/lock.h"
#include "base/memory.h"
#include "document/key.h"
#include "state/database.h"

/* Stored as it is. The position alone would not do, since `_shrink` gives several documents the same. */
typedef struct Mark {
    int64_t position;
    uint64_t key;
} Mark;

static Mark mark_of(const Hit *hit) {
    return (Mark){hit->position, key_of_address(&hit->from).low};
}

int swept_open(State *state, Error *error) {
    LOCK_SCOPE(state_mutex(state));
    db_script(state, "CREATE TABLE IF NOT EXISTS swept(part, lowest, highest, marks)");
    return db_status(state, error);
}

void swept_note(State *state, const Batch *batch, int64_t trusted_end) {
    /* Past the global checkpoint, a new primary may give a position to another version of the document. */
    size_t count = batch->count;
    while (count > 0 && batch->hits[count - 1].position >= trusted_end)
        count--;
    if (count == 0)
        return;
    _cleanup_free_ Mark *marks = xcalloc(count, sizeof *marks);
    for (size_t i = 0; i < count; i++)
        marks[i] = mark_of(&batch->hits[i]);
    LOCK_SCOPE(state_mutex(state));
    db_run(state, "INSERT INTO swept VALUES(?, ?, ?, ?)", DB_INT(batch->part), DB_INT(marks[0].position),
           DB_INT(marks[count - 1].position),
           DB_BYTES(((Slice){(const char *)marks, count * sizeof *marks})));
}

static void drop_marked(Batch *batch, Slice marks) {
    Hit *first = batch->hits, *past = batch->hits + batch->count;
    for (size_t at = 0; first < past && at + sizeof(Mark) <= marks.size; at += sizeof(Mark)) {
        Mark mark;
        memcpy(&mark, marks.data + at, sizeof mark);
        while (first < past && first->position < mark.position)
            first++;
        for (Hit *hit = first; hit < past && hit->position == mark.position; hit++)
            if (mark_of(hit).key == mark.key)
                hit->outcome = OUTCOME_DROPPED;
    }
}

int swept_leave_out(State *state, Batch *batch, Error *error) {
    if (batch->count == 0)
        return 0;
    LOCK_SCOPE(state_mutex(state));
    DB_QUERY(rows, state, "SELECT marks FROM swept WHERE part = ? AND highest >= ? AND lowest <= ?",
             DB_INT(batch->part), DB_INT(batch->hits[0].position),
             DB_INT(batch->hits[batch->count - 1].position));
    while (db_next(&rows))
        drop_marked(batch, db_bytes(&rows, 0));

    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->hits[i].outcome != OUTCOME_DROPPED)
            batch->hits[kept++] = batch->hits[i];
    batch->count = kept;
    return db_status(state, error);
}

void swept_forget(State *state, uint32_t part, int64_t start, int64_t end) {
    LOCK_SCOPE(state_mutex(state));
    db_run(state, "DELETE FROM swept WHERE part = ? AND lowest >= ? AND highest < ?", DB_INT(part),
           DB_INT(start), DB_INT(end));
}
