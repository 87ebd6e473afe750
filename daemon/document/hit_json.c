#include "document/hit_json.h"

#include "document/emit.h"

/* For a key that is present. Unlike slice_equal, it compiles to a few comparisons. */
#define KEY_IS(key, literal)                                                                                 \
    ((key).size == sizeof(literal) - 1 && memcmp((key).data, literal, sizeof(literal) - 1) == 0)

void hit_parse_name(Scanner *scanner, Slice *ret_name) {
    char first = scan_peek(scanner);
    if (first == '"')
        scan_string(scanner, ret_name);
    else if (first == '{' || first == '[' || first == 't' || first == 'f')
        scan_fail(scanner, "_index, _type, _id, _routing and _parent must be strings");
    else
        scan_value(scanner, first == 'n' ? NULL : ret_name);
}

/* A requested field is a scalar on the oldest servers and a list of one on later ones. */
static void parse_stored_name(Scanner *scanner, Slice *ret_name) {
    if (scan_peek(scanner) != '[') {
        hit_parse_name(scanner, ret_name);
        return;
    }
    scan_array(scanner);
    while (scan_element(scanner) > 0)
        hit_parse_name(scanner, ret_name);
}

static void parse_fields(Scanner *scanner, Address *address) {
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0)
        if (KEY_IS(key, "_routing"))
            parse_stored_name(scanner, &address->routing);
        else if (KEY_IS(key, "_parent"))
            parse_stored_name(scanner, &address->parent);
        else
            scan_value(scanner, NULL);
}

static void parse_sort(Scanner *scanner, HitExtras *extras) {
    Slice raw;
    scan_array(scanner);
    for (size_t i = 0; scan_element(scanner) > 0; i++)
        if (scan_value(scanner, &raw) == 0 && i < ELEMENTSOF(extras->sort) &&
            !scan_parse_integer(raw, &extras->sort[i]))
            extras->sort[i] = -1;
}

static void parse_number(Scanner *scanner, int64_t *ret_number) {
    if (scan_peek(scanner) == 'n')
        scan_value(scanner, NULL);
    else
        scan_integer(scanner, ret_number);
}

static void parse_member(Scanner *scanner, Slice key, Hit *hit, HitExtras *extras) {
    if (KEY_IS(key, "_index"))
        hit_parse_name(scanner, &hit->from.index);
    else if (KEY_IS(key, "_id"))
        hit_parse_name(scanner, &hit->from.id);
    else if (KEY_IS(key, "_source"))
        hit_parse_source(scanner, hit);
    else if (KEY_IS(key, "_type"))
        hit_parse_name(scanner, &hit->from.type);
    else if (KEY_IS(key, "_routing"))
        hit_parse_name(scanner, &hit->from.routing);
    else if (KEY_IS(key, "_parent"))
        hit_parse_name(scanner, &hit->from.parent);
    else if (KEY_IS(key, "_version"))
        parse_number(scanner, &hit->version);
    else if (KEY_IS(key, "_seq_no"))
        parse_number(scanner, &extras->seq_no);
    else if (KEY_IS(key, "sort") && scan_peek(scanner) == '[')
        parse_sort(scanner, extras);
    else if (KEY_IS(key, "fields") && scan_peek(scanner) == '{')
        parse_fields(scanner, &hit->from);
    else
        scan_value(scanner, NULL);
}

int hit_parse(Scanner *scanner, Hit *hit, HitExtras *ret_extras) {
    HitExtras extras = {.seq_no = -1, .sort = {-1, -1}};
    Slice key;
    scan_object(scanner);
    while (scan_member(scanner, &key) > 0)
        parse_member(scanner, key, hit, &extras);
    if (ret_extras)
        *ret_extras = extras;
    return scanner->status;
}

/* `key` starts with the comma that all but the first member need. */
static inline void emit_key(Buffer *buffer, size_t start, Slice key) {
    if (buffer->size == start)
        buffer_append(buffer, (Slice){key.data + 1, key.size - 1});
    else
        buffer_append(buffer, key);
}

static inline void emit_name(Buffer *buffer, size_t start, Slice key, Slice name) {
    if (!name.data)
        return;
    emit_key(buffer, start, key);
    emit_string(buffer, name);
}

bool hit_emit_members(Buffer *buffer, const Address *address, int64_t version, Slice source) {
    size_t start = buffer->size;
    emit_name(buffer, start, SLICE(",\"_index\":"), address->index);
    emit_name(buffer, start, SLICE(",\"_type\":"), address->type);
    emit_name(buffer, start, SLICE(",\"_id\":"), address->id);
    emit_name(buffer, start, SLICE(",\"_routing\":"), address->routing);
    emit_name(buffer, start, SLICE(",\"_parent\":"), address->parent);
    if (version != VERSION_NONE) {
        emit_key(buffer, start, SLICE(",\"_version\":"));
        emit_integer(buffer, version);
    }
    if (source.data) {
        emit_key(buffer, start, SLICE(",\"_source\":"));
        buffer_append(buffer, source);
    }
    return buffer->size > start;
}

void hit_emit_line(Buffer *buffer, const Address *address, int64_t version, Slice source) {
    buffer_append_char(buffer, '{');
    hit_emit_members(buffer, address, version, source);
    buffer_append(buffer, SLICE("}\n"));
}
