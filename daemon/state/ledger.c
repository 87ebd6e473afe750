/* The ledger's table, and entering batches into it. */
#include "state/ledger.h"

#include <xxhash.h>

#include "base/lock.h"
#include "base/memory.h"
#include "state/ledger_follow.h"
#include "state/ledger_table.h"

static const char SCHEMA[] =
    "CREATE TABLE IF NOT EXISTS ledger(part, position, key_low, key_high, presence, hash, ticket, to_key,"
    "  " LEDGER_ADDRESS ", version, origin, PRIMARY KEY(part, position, key_low)) WITHOUT ROWID;"
    /* Copies to delete, because their document is gone or now goes elsewhere. */
    "CREATE TABLE IF NOT EXISTS stale(" LEDGER_ADDRESS ", version);"
    /* Rows are entered before their writes. These batches have not been acknowledged yet. */
    "CREATE TABLE IF NOT EXISTS in_flight(batch, ticket, part, lowest, highest);"
    /* Positions to read again. */
    "CREATE TABLE IF NOT EXISTS redo(part, position, PRIMARY KEY(part, position)) WITHOUT ROWID;";

#define BY_PLACE "part = ? AND position = ? AND key_low = ?"
#define EARLIER_COLUMNS "SELECT part, position, presence, hash, " LEDGER_ADDRESS ", version FROM ledger "

/* One hit on its way into the ledger. */
typedef struct Entry {
    Ledger *ledger;
    Batch *batch;
    Hit *hit;
    DocumentKey key;
    int64_t position;
    LedgerRow row;
    LedgerRow earlier; /* what the ledger had for the same document */
} Entry;

uint64_t ledger_hash(Slice body) {
    return XXH3_64bits(body.data, body.size);
}

static Address read_address(const DbRows *rows, int column) {
    return (Address){.index = db_bytes(rows, column),
                     .type = db_bytes(rows, column + 1),
                     .id = db_bytes(rows, column + 2),
                     .routing = db_bytes(rows, column + 3)};
}

Address ledger_keep_address(const DbRows *rows, int column, Arena *arena) {
    Address address = read_address(rows, column);
    return address_copy(arena, &address);
}

int64_t ledger_address_key(const Ledger *ledger, const Address *address) {
    Address place = {.index = address->index, .id = address->id};
    if (ledger->rules.typed)
        place.type = address->type;
    return (int64_t)key_of_address(&place).low;
}

void ledger_index_sources(Ledger *ledger) {
    if (!ledger->indexed_by_source)
        db_script(ledger->state, "CREATE INDEX IF NOT EXISTS ledger_sources ON ledger(key_low)");
    ledger->indexed_by_source = true;
}

void ledger_index_destinations(Ledger *ledger) {
    db_script(ledger->state, "CREATE INDEX IF NOT EXISTS ledger_destinations ON ledger(to_key, ticket) "
                             "WHERE to_key IS NOT NULL");
}

/* A row that is foreign already was not sent again, and must not come to pass for the job's copy. */
static void doubt_interrupted_writes(State *state) {
    DB_QUERY(rows, state, "SELECT ticket, part, lowest, highest FROM in_flight", DB_NULL);
    while (db_next(&rows))
        db_run(state,
               "UPDATE ledger SET hash = 0, presence = CASE WHEN to_id IS NULL THEN presence ELSE ? END "
               "WHERE ticket = ? AND part = ? AND position BETWEEN ? AND ? AND presence != ?",
               DB_INT(PRESENCE_UNKNOWN), DB_INT(db_int(&rows, 0)), DB_INT(db_int(&rows, 1)),
               DB_INT(db_int(&rows, 2)), DB_INT(db_int(&rows, 3)), DB_INT(PRESENCE_FOREIGN));
    db_run(state, "DELETE FROM in_flight WHERE true", DB_NULL);
}

int ledger_open(State *state, const LedgerRules *rules, Ledger **ret_ledger, Error *error) {
    LOCK_SCOPE(state_mutex(state));
    Ledger ledger = {.state = state, .rules = *rules};
    db_script(state, SCHEMA);
    doubt_interrupted_writes(state);
    if (rules->may_collide)
        ledger_index_destinations(&ledger);
    int r = db_status(state, error);
    if (r < 0)
        return r;
    *ret_ledger = xmalloc(sizeof ledger);
    **ret_ledger = ledger;
    return 0;
}

static int64_t position_of(const Ledger *ledger, const Hit *hit) {
    return hit_is_scrolled(hit) ? ledger->rules.generation : hit->position;
}

/* Moves the document's row, if it has one, out of the table and into `earlier`. */
static void take_earlier(Entry *entry) {
    State *state = entry->ledger->state;
    DbValue place[] = {DB_INT(entry->batch->part), DB_INT(entry->position), DB_INT(entry->key.low)};
    bool may_have_moved = entry->hit->revisited && !entry->ledger->rules.from_file;
    if (may_have_moved)
        ledger_index_sources(entry->ledger);

    _cleanup_(db_rows_done) DbRows rows =
        may_have_moved ? db_query_values(state, EARLIER_COLUMNS "WHERE key_low = ? AND key_high = ?",
                                         DB_VALUES(DB_INT(entry->key.low), DB_INT(entry->key.high)))
                       : db_query_values(state, EARLIER_COLUMNS "WHERE " BY_PLACE, place);
    if (!db_next(&rows))
        return;

    entry->earlier = (LedgerRow){
        .to = ledger_keep_address(&rows, 4, &entry->batch->arena),
        .hash = (uint64_t)db_int(&rows, 3),
        .presence = (Presence)db_int(&rows, 2),
        .version = db_int(&rows, 8),
    };
    place[0] = DB_INT(db_int(&rows, 0));
    place[1] = DB_INT(db_int(&rows, 1));
    db_rows_done(&rows);
    db_run_values(state, "DELETE FROM ledger WHERE " BY_PLACE, place);
}

static bool same_id(const Ledger *ledger, const Address *a, const Address *b) {
    return slice_equal(a->id, b->id) && slice_equal(a->index, b->index) &&
           (!ledger->rules.typed || slice_equal(a->type, b->type));
}

static bool same_copy(const Entry *entry) {
    return same_id(entry->ledger, &entry->row.to, &entry->earlier.to) &&
           slice_equal(entry->row.to.routing, entry->earlier.to.routing);
}

static bool has_copy(const LedgerRow *row) {
    return row->to.id.data && (row->presence == PRESENCE_WRITTEN || row->presence == PRESENCE_UNKNOWN);
}

static int refuse_collision(const Entry *entry, Slice other, Error *error) {
    const LedgerRules *rules = &entry->ledger->rules;
    _cleanup_(buffer_done) Buffer text = {0};
    buffer_append(&text, other.size > 0 ? other : SLICE("an earlier document"));
    buffer_append(&text, SLICE(" and "));
    describe_document(&text, entry->hit, rules->disclosure, rules->from_file);
    buffer_append(&text, SLICE(" collide: both would become "));
    describe_document(&text, &(Hit){.from = {.index = entry->row.to.index, .id = entry->row.to.id}},
                      DISCLOSE_ADDRESS, false);
    error_format(error, -EEXIST, "%s", buffer_string(&text));
    return error_hint(error,
                      "Give them different ids, say with type_to_field or by setting _id, or allow one "
                      "to replace the other with \"collisions\": \"overwrite\".");
}

static void defer(Entry *entry) {
    entry->hit->outcome = OUTCOME_DROPPED;
    entry->row = (LedgerRow){.presence = PRESENCE_DEFERRED};
    ledger_add_redo(entry->ledger, entry->batch->part, entry->position);
}

/* Looks at the other documents that go to the same id, the latest first. */
static int meet_rivals(Entry *entry, int64_t ticket, int64_t *overlap, Error *error) {
    const LedgerRules *rules = &entry->ledger->rules;
    DB_QUERY(rows, entry->ledger->state,
             "SELECT part, position, key_low, presence, ticket, origin, " LEDGER_ADDRESS
             " FROM ledger WHERE to_key = ? ORDER BY ticket DESC",
             DB_INT(ledger_address_key(entry->ledger, &entry->row.to)));
    while (db_next(&rows)) {
        Address to = read_address(&rows, 6);
        if (!same_id(entry->ledger, &to, &entry->row.to))
            continue;
        if (db_int(&rows, 4) != ticket)
            *overlap = MAX(*overlap, db_int(&rows, 4));

        /* On a resume the later line is read again; in a replay it stands. */
        bool later_line = rules->from_file && db_int(&rows, 1) > entry->position;
        bool both_write = entry->row.presence == PRESENCE_WRITTEN && db_int(&rows, 3) != PRESENCE_NONE;
        if (both_write && !rules->overwrite && (!later_line || rules->replaying)) {
            bool deferred_in_vain = rules->reconciled && entry->earlier.presence == PRESENCE_DEFERRED;
            if (!rules->defers || !entry->hit->revisited || deferred_in_vain)
                return refuse_collision(entry, db_bytes(&rows, 5), error);
            defer(entry);
        } else if (later_line && rules->replaying) {
            entry->hit->outcome = OUTCOME_NOOP;
            entry->row = (LedgerRow){0};
        } else if (rules->from_file) {
            db_run(entry->ledger->state, "DELETE FROM ledger WHERE " BY_PLACE, DB_INT(db_int(&rows, 0)),
                   DB_INT(db_int(&rows, 1)), DB_INT(db_int(&rows, 2)));
        } else if (!rules->overwrite && entry->row.presence == PRESENCE_WRITTEN) {
            continue;
        }
        break;
    }
    return 0;
}

static void insert(const Entry *entry, int64_t ticket, Buffer *origin) {
    const LedgerRules *rules = &entry->ledger->rules;
    const LedgerRow *row = &entry->row;
    origin->size = 0;
    if (rules->may_collide && !rules->overwrite)
        describe_document(origin, entry->hit, rules->disclosure, rules->from_file);
    db_run(entry->ledger->state, "INSERT INTO ledger VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           DB_INT(entry->batch->part), DB_INT(entry->position), DB_INT(entry->key.low),
           DB_INT(entry->key.high), DB_INT(row->presence), DB_INT(row->hash), DB_INT(ticket),
           row->to.id.data ? DB_INT(ledger_address_key(entry->ledger, &row->to)) : DB_NULL,
           DB_BYTES(row->to.index), DB_BYTES(row->to.type), DB_BYTES(row->to.id), DB_BYTES(row->to.routing),
           DB_INT(row->version), DB_BYTES(buffer_slice(origin)));
}

static LedgerRow row_for(const Entry *entry) {
    const Hit *hit = entry->hit;
    if (hit->outcome == OUTCOME_REJECTED)
        return has_copy(&entry->earlier)
                   ? (LedgerRow){entry->earlier.to, 0, PRESENCE_UNKNOWN, entry->earlier.version}
                   : (LedgerRow){0};
    if (hit->outcome == OUTCOME_PENDING && hit->operation == OPERATION_WRITE)
        return (LedgerRow){hit->to, ledger_hash(hit->body), PRESENCE_WRITTEN, hit->version};

    uint64_t hash = hit_is_scrolled(hit) ? ledger_hash(hit->source) : 0;
    return hit->outcome == OUTCOME_PENDING ? (LedgerRow){hit->to, hash, PRESENCE_NONE, hit->version}
                                           : (LedgerRow){.hash = hash};
}

static bool is_unchanged(const Entry *entry) {
    const LedgerRow *row = &entry->row, *earlier = &entry->earlier;
    bool same_fate = earlier->presence == row->presence ||
                     (earlier->presence == PRESENCE_FOREIGN && hit_is_scrolled(entry->hit));
    return same_fate && row->hash != 0 && row->hash == earlier->hash && row->version == earlier->version &&
           same_copy(entry);
}

int ledger_admit(Ledger *ledger, Batch *batch, const DocumentKey *keys, int64_t ticket, int64_t *ret_overlap,
                 Error *error) {
    _cleanup_(buffer_done) Buffer origin = {0};
    *ret_overlap = 0;
    db_run(ledger->state, "INSERT INTO in_flight VALUES(?, ?, ?, ?, ?)", DB_INT(batch->sequence),
           DB_INT(ticket), DB_INT(batch->part), DB_INT(position_of(ledger, &batch->hits[0])),
           DB_INT(position_of(ledger, &batch->hits[batch->count - 1])));
    for (size_t i = 0; i < batch->count; i++) {
        Hit *hit = &batch->hits[i];
        if (hit->outcome == OUTCOME_DROPPED)
            continue;
        Entry entry = {.ledger = ledger,
                       .batch = batch,
                       .hit = hit,
                       .key = keys[i],
                       .position = position_of(ledger, hit)};
        if (hit->resent || hit->revisited)
            take_earlier(&entry);
        entry.row = row_for(&entry);

        int r = 0;
        if (is_unchanged(&entry)) {
            hit->outcome = OUTCOME_DROPPED;
            entry.row = entry.earlier;
        } else if (hit->outcome == OUTCOME_PENDING && ledger->rules.may_collide) {
            r = meet_rivals(&entry, ticket, ret_overlap, error);
        }
        if (r < 0)
            entry.row = entry.earlier;

        const Address *old = &entry.earlier.to;
        if (has_copy(&entry.earlier) && !same_copy(&entry))
            db_run(ledger->state, "INSERT INTO stale VALUES(?, ?, ?, ?, ?)", DB_BYTES(old->index),
                   DB_BYTES(old->type), DB_BYTES(old->id), DB_BYTES(old->routing),
                   DB_INT(entry.earlier.version));
        insert(&entry, ticket, &origin);
        if (r < 0)
            return r;
    }
    return db_status(ledger->state, error);
}

void ledger_settle(Ledger *ledger, const Batch *batch, const DocumentKey *keys) {
    db_run(ledger->state, "DELETE FROM in_flight WHERE batch = ?", DB_INT(batch->sequence));
    for (size_t i = 0; i < batch->count; i++) {
        const Hit *hit = &batch->hits[i];
        if (hit->outcome == OUTCOME_CONFLICT || hit->outcome == OUTCOME_REJECTED)
            db_run(ledger->state, "UPDATE ledger SET presence = ? WHERE to_id IS NOT NULL AND " BY_PLACE,
                   DB_INT(hit->outcome == OUTCOME_CONFLICT ? PRESENCE_FOREIGN : PRESENCE_UNKNOWN),
                   DB_INT(batch->part), DB_INT(position_of(ledger, hit)), DB_INT(keys[i].low));
    }
}

int ledger_each(Ledger *ledger, int (*visit)(void *context, const LedgerRow *row, Error *error),
                void *context, Error *error) {
    LOCK_SCOPE(state_mutex(ledger->state));
    DB_QUERY(rows, ledger->state,
             "SELECT presence, hash, " LEDGER_ADDRESS ", version FROM ledger WHERE presence IN (?, ?, ?)",
             DB_INT(PRESENCE_WRITTEN), DB_INT(PRESENCE_FOREIGN), DB_INT(PRESENCE_UNKNOWN));
    while (db_next(&rows)) {
        LedgerRow row = {read_address(&rows, 2), (uint64_t)db_int(&rows, 1), (Presence)db_int(&rows, 0),
                         db_int(&rows, 6)};
        int r = visit(context, &row, error);
        if (r < 0)
            return r;
    }
    return db_status(ledger->state, error);
}
