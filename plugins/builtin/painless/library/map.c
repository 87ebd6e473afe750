/* Map, its three kinds, Map.Entry, and what TreeSet shares with TreeMap. */
#include "library/library.h"

#define FOR_EACH_ENTRY(call, item) FOR_EACH ((call)->rt, item, object_value(T_ENTRY_SET, (call)->self.object))

enum {
    ALWAYS,
    IF_ABSENT,
    IF_PRESENT,
    MERGING
};
enum {
    FIRST,
    LAST
};

static Value new_map(const Call *call) {
    Value map = map_new(call->rt, is_null(call->self) ? call->owner : call->self.type);
    Value from = argument_or(call, 0, call->self);

    if (from.type == T_LAMBDA)
        ((Map *)map.object)->comparator = from;
    if (!is_null(call->self))
        ((Map *)map.object)->comparator = ((Map *)from.object)->comparator;
    if (type_is_map(from.type))
        map_put_all(call->rt, map.object, from.object);
    return map;
}

static Entry *entry_for(const Call *call) {
    return map_find(call->rt, call->self.object, call->args[0]);
}

static Entry *entry_to_change(const Call *call) {
    check_access(call->rt, ((Map *)call->self.object)->access, false);
    return entry_for(call);
}

static Value get(const Call *call) {
    const Entry *entry = entry_for(call);

    return entry ? entry->value : argument_or(call, 1, NULL_VALUE);
}

static Value contains_key(const Call *call) {
    return boolean_value(entry_for(call) != NULL);
}

static Value contains_value(const Call *call) {
    return boolean_value(
        collection_contains(call->rt, object_value(T_VALUES, call->self.object), call->args[0]));
}

static Value view(const Call *call) {
    return object_value((Type)call->variant, call->self.object);
}

static Value put(const Call *call) {
    return map_put(call->rt, call->self.object, call->args[0], call->args[call->count - 1]);
}

static Value put_all(const Call *call) {
    map_put_all(call->rt, call->self.object, call->args[0].object);
    return NULL_VALUE;
}

static Value put_if_absent(const Call *call) {
    Value old = map_get(call->rt, call->self.object, call->args[0]);

    return is_null(old) ? put(call) : old;
}

static Value remove_key(const Call *call) {
    return map_remove(call->rt, call->self.object, call->args[0]);
}

static Value replace(const Call *call) {
    return entry_to_change(call) ? put(call) : NULL_VALUE;
}

/* remove(key, value) and replace(key, value, other). */
static Value change_if_equal(const Call *call) {
    const Entry *entry = entry_to_change(call);

    if (!entry || !value_equals(call->rt, entry->value, call->args[1]))
        return boolean_value(false);
    (call->count == 2 ? remove_key : put)(call);
    return boolean_value(true);
}

static Value computed(const Call *call, Value old) {
    Value function = call->args[call->count - 1];

    if (call->variant == IF_ABSENT)
        return call1(call->rt, function, call->args[0]);
    if (call->variant != MERGING)
        return call2(call->rt, function, call->args[0], old);
    not_null(call->rt, call->args[1]);
    return is_null(old) ? call->args[1] : call2(call->rt, function, old, call->args[1]);
}

static Value compute(const Call *call) {
    Runtime *rt = call->rt;
    Map *map = call->self.object;

    if (call->variant == IF_PRESENT)
        map_size(rt, map);
    else
        map_before_compute(rt, map);

    Entry *entry = entry_to_change(call);
    Value old = entry ? entry->value : NULL_VALUE;
    uint32_t revision = map->revision;
    if (call->variant == (is_null(old) ? IF_PRESENT : IF_ABSENT))
        return old;

    Value value = computed(call, old);
    if (map->revision != revision)
        throw_plain(rt, T_MODIFICATION_ERROR);
    if (is_null(value) && call->variant != IF_ABSENT)
        remove_key(call);
    else if (!is_null(value) && entry)
        entry_set(rt, entry, value);
    else if (!is_null(value))
        map_add_computed(rt, map, call->args[0], value);
    return value;
}

/* The variant says whether the results replace the values. */
static Value for_each(const Call *call) {
    FOR_EACH_ENTRY (call, item) {
        Value result = apply_to_item(call, item);
        if (call->variant)
            entry_set(call->rt, item.object, result);
        iterator_check(call->rt, &item_walk);
    }
    return call->result == T_VOID ? NULL_VALUE : call->self;
}

static Value similar_map(const Call *call) {
    return map_new(call->rt, call->self.type == T_TREE_MAP ? T_TREE_MAP : T_LINKED_HASH_MAP);
}

static void copy_entry(Runtime *rt, Value map, Value item) {
    const Entry *entry = item.object;

    map_put(rt, map.object, entry->key, entry->value);
}

static Value find_all(const Call *call) {
    Value found = similar_map(call);

    FOR_EACH_ENTRY (call, item)
        if (is_true(call->rt, apply_to_item(call, item)))
            copy_entry(call->rt, found, item);
    return call->result == T_INT ? int_value(map_size(call->rt, found.object)) : found;
}

static Value group_by(const Call *call) {
    Value groups = map_new(call->rt, T_LINKED_HASH_MAP);

    FOR_EACH_ENTRY (call, item) {
        Value key = apply_to_item(call, item);
        if (!map_find(call->rt, groups.object, key))
            map_put(call->rt, groups.object, key, similar_map(call));
        copy_entry(call->rt, map_get(call->rt, groups.object, key), item);
    }
    return groups;
}

static Value end_key(const Call *call) {
    const Map *map = call->self.object;

    if (map->size == 0)
        throw_plain(call->rt, T_NO_ELEMENT_ERROR);
    return map->entries[call->variant == LAST ? map->size - 1 : 0]->key;
}

static Value entry_part(const Call *call) {
    const Entry *entry = call->self.object;

    return call->variant == FIRST ? entry->key : entry->value;
}

static Value set_value(const Call *call) {
    return entry_set(call->rt, call->self.object, call->args[0]);
}

static const Member MAP[] = {
    {"def compute(def, BiFunction)", compute, ALWAYS},
    {"def computeIfAbsent(def, Function)", compute, IF_ABSENT},
    {"def computeIfPresent(def, BiFunction)", compute, IF_PRESENT},
    {"boolean containsKey(def)", contains_key, 0},
    {"boolean containsValue(def)", contains_value, 0},
    {"int count(BiPredicate)", find_all, 0},
    {"def each(BiConsumer)", for_each, false},
    {"Set entrySet()", view, T_ENTRY_SET},
    {"Map findAll(BiPredicate)", find_all, 0},
    {"void forEach(BiConsumer)", for_each, false},
    {"def get(def)", get, 0},
    {"Object getByPath(String)", get_by_path, 0},
    {"Object getByPath(String, Object)", get_by_path, 0},
    {"def getOrDefault(def, def)", get, 0},
    {"Map groupBy(BiFunction)", group_by, 0},
    {"Set keySet()", view, T_KEY_SET},
    {"def merge(def, def, BiFunction)", compute, MERGING},
    {"def put(def, def)", put, 0},
    {"void putAll(Map)", put_all, 0},
    {"def putIfAbsent(def, def)", put_if_absent, 0},
    {"def remove(def)", remove_key, 0},
    {"boolean remove(def, def)", change_if_equal, 0},
    {"def replace(def, def)", replace, 0},
    {"boolean replace(def, def, def)", change_if_equal, 0},
    {"void replaceAll(BiFunction)", for_each, true},
    {"Collection values()", view, T_VALUES},
    {0},
};

static const Member HASH_MAP[] = {
    {"self new()", new_map, 0},
    {"self new(Map)", new_map, 0},
    {"def clone()", new_map, 0},
    {0},
};

static const Member TREE_MAP[] = {
    {"self new()", new_map, 0},         {"self new(Comparator?)", new_map, 0}, {"def clone()", new_map, 0},
    {"def firstKey()", end_key, FIRST}, {"def lastKey()", end_key, LAST},      {0},
};

static const Member TREE_SET[] = {
    {"self new(Comparator?)", new_map, 0},
    {"def first()", end_key, FIRST},
    {"def last()", end_key, LAST},
    {0},
};

static const Member ENTRY[] = {
    {"def getKey()", entry_part, FIRST},
    {"def getValue()", entry_part, LAST},
    {"def setValue(def)", set_value, 0},
    {0},
};

const Class MAP_CLASSES[] = {
    {T_MAP, T_MAP, MAP, NULL},
    {T_HASH_MAP, T_LINKED_HASH_MAP, HASH_MAP, NULL},
    {T_TREE_MAP, T_TREE_MAP, TREE_MAP, NULL},
    {T_TREE_SET, T_TREE_SET, TREE_SET, NULL},
    {T_ENTRY, T_ENTRY, ENTRY, NULL},
    {0},
};
