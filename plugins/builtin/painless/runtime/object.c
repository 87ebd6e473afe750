/* equals, hashCode, compareTo and toString. Classes beyond the basic ones bring their own: see Behaviour. */
#include "runtime/object.h"

#include <math.h>

#include "library/library.h"
#include "runtime/iterator.h"
#include "runtime/number_text.h"

int64_t real_bits(Value real) {
    Value canonical = double_value(isnan(real.real) ? NAN : real.real);
    float single = (float)canonical.real;
    int32_t bits;

    memcpy(&bits, &single, sizeof(bits));
    return real.type == T_FLOAT ? bits : canonical.whole;
}

static bool lists_equal(Runtime *rt, const List *a, const List *b) {
    if (a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (!value_equals(rt, a->items[i], b->items[i]))
            return false;
    return true;
}

static Value entries_of(Value map) {
    return object_value(T_ENTRY_SET, map.object);
}

static bool containers_equal(Runtime *rt, Value a, Value b) {
    if (type_is_list(a.type))
        return type_is_list(b.type) && lists_equal(rt, list_of(rt, a), list_of(rt, b));
    if (type_is_map(a.type))
        return type_is_map(b.type) && containers_equal(rt, entries_of(a), entries_of(b));
    if (a.type == T_ENTRY) {
        const Entry *x = a.object;
        const Entry *y = b.object;
        return b.type == T_ENTRY && value_equals(rt, x->key, y->key) && value_equals(rt, x->value, y->value);
    }
    return is_instance(a, T_SET) && is_instance(b, T_SET) &&
           collection_size(rt, a) == collection_size(rt, b) && collection_contains_all(rt, a, b);
}

bool value_equals(Runtime *rt, Value a, Value b) {
    spend(rt, 1);
    if (a.type == T_STRING) {
        spend(rt, a.length == b.length ? a.length / BYTES_PER_STEP : 0);
        return b.type == T_STRING && string_equals(a, b);
    }
    if (a.type == T_FLOAT || a.type == T_DOUBLE)
        return a.type == b.type && real_bits(a) == real_bits(b);
    if (a.type == b.type && a.whole == b.whole)
        return true;
    if (a.type <= T_DOUBLE || b.type <= T_DOUBLE)
        return false;

    const Behaviour *behaviour = behaviour_of(a.type);
    if (behaviour->equals)
        return a.type == b.type && behaviour->equals(rt, a, b);
    descend(rt, HERE);
    bool equal = containers_equal(rt, a, b);
    ascend(rt);
    return equal;
}

static uint32_t container_hash(Runtime *rt, Value value) {
    if (value.type == T_ENTRY) {
        const Entry *entry = value.object;
        return (uint32_t)(value_hash(rt, entry->key) ^ value_hash(rt, entry->value));
    }
    if (type_is_map(value.type))
        value = entries_of(value);

    bool ordered = type_is_list(value.type);
    if (!ordered && !is_instance(value, T_SET))
        refuse(rt, "hashCode() of a %s is not supported, nor one as a key or in a set",
               type_name(value.type));
    uint32_t hash = ordered;
    FOR_EACH (rt, item, value)
        hash = (ordered ? hash * 31 : hash) + (uint32_t)value_hash(rt, item);
    return hash;
}

int32_t value_hash(Runtime *rt, Value value) {
    if (value.type == T_STRING)
        return string_hash(rt, value);
    if (value.type == T_BOOLEAN)
        return value.whole ? 1231 : 1237;
    if (value.type == T_FLOAT)
        return (int32_t)real_bits(value);
    if (value.type == T_LONG || value.type == T_DOUBLE)
        return long_hash(value.type == T_LONG ? value.whole : real_bits(value));
    if (value.type <= T_INT)
        return (int32_t)value.whole;
    if (behaviour_of(value.type)->hash)
        return behaviour_of(value.type)->hash(rt, value);

    descend(rt, HERE);
    uint32_t hash = container_hash(rt, value);
    ascend(rt);
    return (int32_t)hash;
}

int32_t value_compare(Runtime *rt, Value a, Value b) {
    spend(rt, 1);
    if (not_null(rt, a).type != not_null(rt, b).type || !is_instance(a, T_COMPARABLE))
        throw_error(rt, T_CAST_ERROR, "class %s cannot be compared with class %s",
                    type_name(type_boxed(a.type)), type_name(type_boxed(b.type)));
    if (a.type == T_STRING)
        return string_compare(rt, a, b);
    if (a.type == T_FLOAT || a.type == T_DOUBLE)
        return a.real < b.real || a.real > b.real ? ORDER_OF(a.real, b.real)
                                                  : ORDER_OF(real_bits(a), real_bits(b));
    if (a.type == T_INT || a.type == T_LONG)
        return ORDER_OF(a.whole, b.whole);
    if (behaviour_of(a.type)->compare)
        return behaviour_of(a.type)->compare(rt, a, b);
    return (int32_t)(a.whole - b.whole);
}

int32_t value_compare_by(Runtime *rt, Value comparator, Value a, Value b) {
    if (is_null(comparator))
        return value_compare(rt, a, b);
    return (int32_t)coerce(rt, call2(rt, comparator, a, b), T_INT).whole;
}

Value value_join(Runtime *rt, Value items, Value separator) {
    Builder text = {0};
    bool first = true;

    FOR_EACH (rt, item, items) {
        if (!first)
            builder_add(rt, &text, separator);
        builder_add(rt, &text, value_to_string(rt, item));
        first = false;
    }
    return builder_string(&text);
}

static Value container_to_string(Runtime *rt, Value value) {
    Builder text = {0};
    bool is_map = type_is_map(value.type);

    if (value.type == T_ENTRY) {
        const Entry *entry = value.object;
        return value_concat(rt, value_concat(rt, entry->key, string_of("=")), entry->value);
    }
    if (!is_map && !is_instance(value, T_COLLECTION))
        refuse(rt, "toString() of %s %s is not supported", type_is_array(value.type) ? "an array of" : "a",
               type_name(value.type));
    builder_add_text(rt, &text, is_map ? "{" : "[");
    builder_add(rt, &text, value_join(rt, is_map ? entries_of(value) : value, string_of(", ")));
    builder_add_text(rt, &text, is_map ? "}" : "]");
    return builder_string(&text);
}

Value value_to_string(Runtime *rt, Value value) {
    if (value.type == T_STRING)
        return value;
    if (value.type <= T_BOOLEAN)
        return string_of(is_null(value) ? "null" : value.whole ? "true" : "false");
    if (value.type == T_CHAR)
        return string_of_code_point(rt, (uint32_t)value.whole);
    if (type_is_numeric(value.type))
        return type_is_whole(value.type) ? whole_to_string(rt, value.whole, 10) : real_to_string(rt, value);

    const Behaviour *behaviour = behaviour_of(value.type);
    if (behaviour->to_string)
        return behaviour->to_string(rt, value);
    if (behaviour->constants)
        return string_of(behaviour->constants[value.whole]);
    descend(rt, HERE);
    Value text = container_to_string(rt, value);
    ascend(rt);
    return text;
}

Value value_concat(Runtime *rt, Value a, Value b) {
    a = value_to_string(rt, a);
    return string_concat(rt, a, value_to_string(rt, b));
}
