#include "state/rejects.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "document/emit.h"
#include "document/hit_json.h"
#include "state/database.h"

#define REJECTS_FORMAT 1
#define LONGEST_SHOWN_ID 200

/* Its `source` is then the raw line. */
static bool is_unreadable(const Hit *hit) {
    return strcmp(hit->failure->stage, "read") == 0;
}

static Address disclosed(const Hit *hit, Disclosure disclosure) {
    const Address *address = &hit->from;
    if (disclosure == DISCLOSE_ID && hit->failure && (hit->failure->id_is_secret || is_unreadable(hit)))
        disclosure = DISCLOSE_POSITION;
    if (disclosure <= DISCLOSE_ADDRESS)
        return *address;
    return (Address){.index = address->index,
                     .type = address->type,
                     .id = disclosure == DISCLOSE_ID ? address->id : (Slice){0}};
}

static void emit_text_member(Buffer *line, const char *key, Slice text) {
    if (!text.data)
        return;
    buffer_printf(line, ",\"%s\":", key);
    emit_string(line, text);
}

static void emit_reject(Buffer *line, const Hit *hit, Disclosure disclosure) {
    const Failure *failure = hit->failure;
    bool whole = disclosure == DISCLOSE_DOCUMENT;
    _cleanup_(buffer_done) Buffer source = {0};
    if (whole && hit->source.data && !is_unreadable(hit))
        emit_one_line(&source, hit->source);

    Address from = disclosed(hit, disclosure);
    buffer_append_char(line, '{');
    if (hit_emit_members(line, &from, VERSION_NONE, (Slice){source.data, source.size}))
        buffer_append_char(line, ',');
    buffer_printf(line, "\"format\":%d", REJECTS_FORMAT);
    if (hit->position >= 0)
        buffer_printf(line, ",\"position\":%" PRId64, hit->position);
    emit_text_member(line, "stage", slice_of(failure->stage));
    emit_text_member(line, "type", slice_of(failure->type));
    emit_text_member(line, "reason", slice_of(failure->reason));
    if (failure->status > 0)
        buffer_printf(line, ",\"status\":%d", failure->status);
    if (whole)
        emit_text_member(line, "detail", slice_of(failure->detail));
    if (whole && is_unreadable(hit))
        emit_text_member(line, "text", hit->source);
    buffer_append(line, SLICE("}\n"));
}

static void set_text(json_t *object, const char *key, Slice text) {
    if (text.data)
        json_object_set_new(object, key, json_stringn(text.data, text.size));
}

json_t *failure_to_json(const Hit *hit, Disclosure disclosure) {
    const Failure *failure = hit->failure;
    bool was_sent = hit->to.index.data && strcmp(failure->stage, "write") == 0;
    Address address = was_sent ? hit->to : disclosed(hit, disclosure);

    json_t *cause = json_object();
    set_text(cause, "type", slice_of(failure->type));
    set_text(cause, "reason", slice_of(failure->reason));
    json_t *entry = json_object();
    set_text(entry, "index", address.index);
    set_text(entry, "id", address.id);
    json_object_set_new(entry, "cause", cause);
    json_object_set_new(entry, "status", json_integer(failure->status > 0 ? failure->status : 400));
    set_text(entry, "stage", slice_of(failure->stage));
    if (hit->position >= 0)
        json_object_set_new(entry, "position", json_integer(hit->position));
    return entry;
}

static void append_quoted(Buffer *text, const char *label, Slice name) {
    if (!name.data)
        return;
    buffer_append(text, slice_of(label));
    if (name.size <= LONGEST_SHOWN_ID) {
        emit_string(text, name);
        return;
    }
    size_t size = LONGEST_SHOWN_ID;
    while (size > 0 && (name.data[size] & 0xC0) == 0x80)
        size--;
    emit_string(text, (Slice){name.data, size});
    buffer_append(text, SLICE("..."));
}

void describe_document(Buffer *text, const Hit *hit, Disclosure disclosure, bool from_file) {
    Address from = disclosed(hit, disclosure);
    buffer_append(text, from.id.data ? SLICE("document") : SLICE("the document"));
    append_quoted(text, " ", from.id);
    if (!slice_equal(from.type, SLICE("_doc")))
        append_quoted(text, " of type ", from.type);
    append_quoted(text, " with routing ", from.routing);
    append_quoted(text, " in index ", from.index);
    if (from_file)
        buffer_printf(text, " on line %" PRId64, hit->position);
    else if (!from.id.data && hit->position >= 0)
        buffer_printf(text, " at _seq_no %" PRId64, hit->position);
}

void describe_failure(Buffer *text, const json_t *failure, bool from_file) {
    const json_t *id = json_at(failure, "id");
    const json_t *position = json_at(failure, "position");
    Hit hit = {.from = {.index = slice_of(json_text_at(failure, "index")),
                        .id = {json_string_value(id), json_string_length(id)}},
               .position = position ? json_integer_value(position) : -1};
    describe_document(text, &hit, DISCLOSE_ADDRESS, from_file);
    buffer_printf(text, " (%s): %s", json_text_at(failure, "stage") ?: "unknown",
                  json_text_at(failure, "cause", "reason") ?: "no reason given");
}

void rejects_add(State *state, DocumentKey key, const Hit *hit, RejectOrigin origin, Disclosure disclosure) {
    _cleanup_(buffer_done) Buffer line = {0};
    emit_reject(&line, hit, disclosure);
    _cleanup_(buffer_done) Buffer failure = {0};
    json_auto_t *entry = failure_to_json(hit, disclosure);
    buffer_append_json(&failure, entry);
    db_run(state, "INSERT INTO rejects VALUES(NULL, ?, ?, ?, ?, ?, ?)", DB_INT(key.low), DB_INT(key.high),
           DB_INT(origin), DB_BYTES(disclosed(hit, disclosure).id), DB_BYTES(buffer_slice(&failure)),
           DB_BYTES(buffer_slice(&line)));
}

RejectOrigin rejects_find(State *state, DocumentKey key) {
    return (RejectOrigin)db_number(state, "SELECT origin FROM rejects WHERE key_low = ? AND key_high = ?",
                                   DB_INT(key.low), DB_INT(key.high));
}

void rejects_remove(State *state, DocumentKey key) {
    /* The document may be one that its owner has erased. */
    db_script(state, "PRAGMA secure_delete = ON");
    db_run(state, "DELETE FROM rejects WHERE key_low = ? AND key_high = ?", DB_INT(key.low),
           DB_INT(key.high));
    db_script(state, "PRAGMA secure_delete = OFF");
}

int64_t rejects_last(State *state) {
    return db_number(state, "SELECT max(number) FROM rejects", DB_NULL);
}

void reject_list_done(RejectList *list) {
    free(list->keys);
    json_decref(list->ids);
    *list = (RejectList){.after = list->after};
}

void rejects_list(State *state, int64_t last, size_t limit, RejectList *list) {
    reject_list_done(list);
    list->ids = json_array();
    size_t capacity = 0;
    DB_QUERY(rows, state,
             "SELECT number, key_low, key_high, source_id FROM rejects WHERE number > ? AND number <= ? "
             "ORDER BY number",
             DB_INT(list->after), DB_INT(last));
    /* Once the whole source has to be read, that one reading may as well serve all the rest. */
    while ((list->count < limit || !list->ids) && db_next(&rows)) {
        GROW(list->keys, capacity, list->count + 1);
        list->keys[list->count++] = (DocumentKey){(uint64_t)db_int(&rows, 1), (uint64_t)db_int(&rows, 2)};
        list->after = db_int(&rows, 0);
        Slice id = db_bytes(&rows, 3);
        if (list->ids && json_array_append_new(list->ids, json_stringn(id.data, id.size)) < 0)
            json_decref(TAKE_PTR(list->ids));
    }
}

void rejects_describe(State *state, size_t limit, json_t *failures) {
    DB_QUERY(rows, state, "SELECT failure FROM rejects ORDER BY number LIMIT ?", DB_INT(limit));
    while (db_next(&rows)) {
        Slice text = db_bytes(&rows, 0);
        json_array_append_new(failures, json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL));
    }
}

static int write_lines(void *state, int fd, const char *path, Error *error) {
    DB_QUERY(rows, state, "SELECT line FROM rejects ORDER BY number", DB_NULL);
    while (db_next(&rows)) {
        int r = file_write_fd(fd, path, db_bytes(&rows, 0), error);
        if (r < 0)
            return r;
    }
    return db_status(state, error);
}

int rejects_export(State *state, const char *folder, Error *error) {
    _cleanup_free_ char *path = xasprintf("%s/" REJECTS_FILE, folder);
    return file_replace_with(path, write_lines, state, 0600, error);
}
