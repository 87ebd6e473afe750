/* Reads the host's JSON as a cluster reads it into Java objects, and writes back only what changed. */
#include "runtime/document.h"

#include <math.h>

#include "library/big_number.h"
#include "library/library.h"
#include "runtime/iterator.h"
#include "runtime/number_text.h"

/* A double remembers its place in run.numbers, so that one which is only moved keeps its digits. */
static Value load_number(Runtime *rt, RxValue *json) {
    int64_t whole;

    if (rx_integer(rt->host, json, &whole))
        return whole == (int32_t)whole ? int_value(whole) : long_value(whole);

    RxText digits = rx_text(rt->host, json);
    Value text = string_value(digits.data, digits.size);
    if (!memchr(digits.data, '.', digits.size) && !memchr(digits.data, 'e', digits.size) &&
        !memchr(digits.data, 'E', digits.size))
        return big_parse(rt, T_BIG_INTEGER, text);

    Value number = parse_real(rt, T_DOUBLE, text);
    Run *run = &rt->run;
    if (!run->compiling) {
        run->numbers =
            reserve(rt, run->numbers, &run->number_capacity, run->number_count + 1, sizeof(RxValue *));
        run->numbers[run->number_count++] = json;
        number.length = run->number_count;
    }
    return number;
}

Value document_load(Runtime *rt, RxValue *json) {
    switch (rx_kind(rt->host, json)) {
    case RX_BOOLEAN:
        return boolean_value(rx_is_true(rt->host, json));
    case RX_NUMBER:
        return load_number(rt, json);
    case RX_STRING: {
        RxText text = rx_text(rt->host, json);
        return text.data ? string_value(text.data, text.size) : string_from_host(rt, text);
    }
    case RX_ARRAY:
        return object_value(T_ARRAY_LIST, NEW(rt, List, .origin = json, .unread = true));
    case RX_OBJECT:
        return object_value(T_HASH_MAP, NEW(rt, Map, .origin = json, .lazy = true));
    default:
        return NULL_VALUE;
    }
}

void document_read_list(Runtime *rt, List *list) {
    list->unread = false;
    list->items = reserve(rt, NULL, &list->capacity, rx_count(rt->host, list->origin), sizeof(Value));
    for (RxEntry element = {0}; rx_next(rt->host, list->origin, &element);)
        list->items[list->count++] = document_load(rt, element.value);
}

bool document_member(Runtime *rt, const Map *map, Value key, Value *ret_value) {
    if (map->is_context)
        return context_member(rt, key, ret_value);

    RxValue *json = rx_get(rt->host, map->origin, string_to_host(key));
    if (json)
        *ret_value = document_load(rt, json);
    return json != NULL;
}

bool document_next_member(Runtime *rt, const Map *map, RxEntry *member, Value *ret_key, Value *ret_value) {
    if (map->is_context)
        return context_next_member(rt, &member->next, ret_key, ret_value);
    if (!rx_next(rt->host, map->origin, member))
        return false;
    *ret_key = string_value(member->key.data, member->key.size);
    *ret_value = document_load(rt, member->value);
    return true;
}

static void share(Runtime *rt, Value value) {
    descend(rt, HERE);
    if (type_is_list(value.type)) {
        FOR_EACH (rt, item, value)
            share(rt, item);
        List *list = value.object;
        list->access = ACCESS_SHARED;
        list->origin = NULL;
    } else if (type_is_map(value.type)) {
        FOR_EACH (rt, item, object_value(T_VALUES, value.object))
            share(rt, item);
        Map *map = value.object;
        map->access = ACCESS_SHARED;
        map->origin = NULL;
    }
    ascend(rt);
}

Value document_params(Runtime *rt, RxValue *params) {
    Value map = params ? document_load(rt, params) : map_new(rt, T_HASH_MAP);

    share(rt, map);
    return map;
}

static bool is_container(Value value) {
    return type_is_list(value.type) || type_is_map(value.type);
}

static RxText key_text(Runtime *rt, Value key) {
    if (key.type != T_STRING)
        refuse(rt, "a map in _source has a key of type %s, and JSON takes only strings", type_name(key.type));
    return string_to_host(key);
}

static RxValue *store_map(Runtime *rt, Map *map) {
    if (!map->origin) {
        RxValue *object = rx_new_object(rt->host);
        map_size(rt, map);
        for (uint32_t i = 0; i < map->entry_count; i++)
            if (!map->entries[i]->removed)
                rx_put(rt->host, object, key_text(rt, map->entries[i]->key),
                       document_store(rt, map->entries[i]->value));
        return object;
    }
    for (uint32_t i = 0; i < map->entry_count; i++) {
        const Entry *entry = map->entries[i];
        if (entry->removed ? entry->original : entry->changed) {
            rt->run.edited = true;
            if (entry->removed)
                rx_remove(rt->host, map->origin, string_to_host(entry->key));
            else
                rx_put(rt->host, map->origin, key_text(rt, entry->key), document_store(rt, entry->value));
        } else if (!entry->removed && is_container(entry->value)) {
            document_store(rt, entry->value);
        }
    }
    return map->origin;
}

static RxValue *store_list(Runtime *rt, const List *list) {
    if (list->changed) {
        rt->run.edited = true;
        rx_clear(rt->host, list->origin);
    }
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->changed)
            rx_append(rt->host, list->origin, document_store(rt, list->items[i]));
        else if (is_container(list->items[i]))
            document_store(rt, list->items[i]);
    }
    return list->origin;
}

static RxValue *store_container(Runtime *rt, Value value) {
    if (type_is_map(value.type))
        return store_map(rt, value.object);
    if (type_is_list(value.type) && ((List *)value.object)->origin)
        return store_list(rt, value.object);
    if (!type_is_array(value.type) && !is_instance(value, T_COLLECTION))
        refuse(rt, "a %s cannot be written to _source; call toString() on it", type_name(value.type));

    RxValue *array = rx_new_array(rt->host);
    FOR_EACH (rt, item, value)
        rx_append(rt->host, array, document_store(rt, item));
    return array;
}

static RxValue *store_number(Runtime *rt, Value number) {
    if (number.type == T_DOUBLE && number.length)
        return rt->run.numbers[number.length - 1];

    RxText text = string_to_host(value_to_string(rt, number));
    if (type_is_numeric(number.type) && !isfinite(number.real))
        return rx_new_string(rt->host, text);
    return rx_new_json(rt->host, text);
}

RxValue *document_store(Runtime *rt, Value value) {
    if (is_null(value))
        return rx_new_null(rt->host);
    if (value.type == T_BOOLEAN)
        return rx_new_boolean(rt->host, value.whole);
    if (type_is_whole(value.type) && value.type != T_CHAR)
        return rx_new_integer(rt->host, value.whole);
    if (is_number(value) && value.type != T_CHAR)
        return store_number(rt, value);

    if (value.type == T_BYTE + ARRAY_OF)
        value = base64_of_bytes(rt, value);
    else if (behaviour_of(value.type)->to_json)
        value = behaviour_of(value.type)->to_json(rt, value);
    else if (behaviour_of(value.type)->constants)
        value = value_to_string(rt, value);
    if (value.type == T_STRING) {
        if (value.length > 256)
            charge_memory(rt, 0);
        return rx_new_string(rt->host, string_to_host(value));
    }
    descend(rt, HERE);
    charge_memory(rt, 0);
    RxValue *json = store_container(rt, value);
    ascend(rt);
    return json;
}
