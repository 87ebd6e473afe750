/* ctx: the document's source, metadata and op as one map, with the rules of _reindex for changing them. */
#include <strings.h>

#include "runtime/arithmetic.h"
#include "runtime/document.h"
#include "runtime/object.h"

enum {
    KEY_SOURCE = -1,
    KEY_OP = -2
};

static const struct {
    const char *name;
    int meaning; /* an RxMeta, or one of the two above */
} KEYS[] = {
    {"_source", KEY_SOURCE}, {"_id", RX_META_ID},           {"_index", RX_META_INDEX},
    {"op", KEY_OP},          {"_routing", RX_META_ROUTING}, {"_version", RX_META_VERSION},
    {"_type", RX_META_TYPE}, {"_parent", RX_META_PARENT},
};

/* Indexed by RxOp. */
static const char *const OPS[] = {"index", "noop", "delete"};

Value document_context(Runtime *rt) {
    return object_value(T_HASH_MAP, NEW(rt, Map, .is_context = true, .lazy = true));
}

static Value initial_value(Runtime *rt, int meaning) {
    if (meaning == KEY_SOURCE)
        return document_load(rt, rx_source(rt->host));
    if (meaning == KEY_OP)
        return string_of(OPS[rx_op(rt->host)]);

    Value value = document_load(rt, rx_meta(rt->host, (RxMeta)meaning));
    return meaning == RX_META_VERSION ? long_value(is_null(value) ? -1 : value.whole) : value;
}

/* Only a document from a typed index has _type and _parent. */
static bool read_key(Runtime *rt, size_t index, Value *ret_value) {
    int meaning = KEYS[index].meaning;

    *ret_value = initial_value(rt, meaning);
    return !is_null(*ret_value) || (meaning != RX_META_TYPE && meaning != RX_META_PARENT);
}

static size_t find_key(Value key) {
    size_t index = 0;

    while (index < COUNT_OF(KEYS) && !(key.type == T_STRING && string_is(key, KEYS[index].name)))
        index++;
    return index;
}

bool context_member(Runtime *rt, Value key, Value *ret_value) {
    size_t index = find_key(key);

    return index < COUNT_OF(KEYS) && read_key(rt, index, ret_value);
}

bool context_next_member(Runtime *rt, size_t *position, Value *ret_key, Value *ret_value) {
    while (*position < COUNT_OF(KEYS)) {
        *ret_key = string_of(KEYS[*position].name);
        if (read_key(rt, (*position)++, ret_value))
            return true;
    }
    return false;
}

static void commit_op(Runtime *rt, Value op) {
    Value name = value_to_string(rt, op);

    for (size_t i = 0; i < COUNT_OF(OPS); i++) {
        if (name.length == strlen(OPS[i]) && strncasecmp(name.text, OPS[i], name.length) == 0) {
            rt->run.edited |= rx_op(rt->host) != (RxOp)i;
            rx_set_op(rt->host, (RxOp)i);
            return;
        }
    }
    refuse(rt, "ctx.op must be index, noop or delete");
}

static void commit_source(Runtime *rt, Value source) {
    if (!type_is_map(source.type))
        refuse(rt, "ctx._source must be a map");

    RxValue *object = document_store(rt, source);
    if (object != rx_source(rt->host)) {
        rt->run.edited = true;
        rx_set_source(rt->host, object);
    }
}

static void commit_metadata(Runtime *rt, RxMeta meta, Value value) {
    if (value_equals(rt, value, initial_value(rt, (int)meta)))
        return;
    if (is_null(value) && meta == RX_META_INDEX)
        refuse(rt, "ctx._index must not be null");
    if (!is_null(value) && meta == RX_META_VERSION) {
        if (!is_number(value) || value.type == T_CHAR ||
            (double)number_convert(rt, value, T_LONG).whole != number_convert(rt, value, T_DOUBLE).real)
            refuse(rt, "ctx._version must be a whole number");
        value = number_convert(rt, value, T_LONG);
    } else if (!is_null(value)) {
        value = value_to_string(rt, value);
    }
    rt->run.edited = true;
    rx_set_meta(rt->host, meta, document_store(rt, value));
}

void document_commit(Runtime *rt, Value context) {
    const Map *map = context.object;
    const Entry *latest[COUNT_OF(KEYS)] = {0};
    bool has_extra_key = false;

    for (uint32_t i = 0; i < map->entry_count; i++) {
        size_t index = find_key(map->entries[i]->key);
        if (index < COUNT_OF(KEYS))
            latest[index] = map->entries[i];
        else
            has_extra_key |= !map->entries[i]->removed;
    }

    /* op goes first, since nothing else matters to a document that is skipped. */
    const Entry *op = latest[find_key(string_of("op"))];
    if (op)
        commit_op(rt, op->removed ? NULL_VALUE : op->value);
    if (has_extra_key && rx_op(rt->host) == RX_OP_INDEX)
        refuse(rt, "the script added a key to ctx itself; fields belong in ctx._source");
    for (size_t i = 0; i < COUNT_OF(KEYS) && rx_op(rt->host) != RX_OP_NOOP; i++) {
        if (!latest[i])
            continue;
        Value value = latest[i]->removed ? NULL_VALUE : latest[i]->value;
        if (KEYS[i].meaning == KEY_SOURCE && rx_op(rt->host) == RX_OP_INDEX)
            commit_source(rt, value);
        else if (KEYS[i].meaning >= 0)
            commit_metadata(rt, (RxMeta)KEYS[i].meaning, value);
    }
}
