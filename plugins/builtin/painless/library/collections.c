/* The static helpers in Collections and Arrays. */
#include "library/library.h"

bool find_extreme(Runtime *rt, Value items, Value comparator, int sign, Value *ret_item) {
    bool found = false;

    FOR_EACH (rt, item, items) {
        if (!found || (int64_t)value_compare_by(rt, comparator, *ret_item, item) * sign < 0)
            *ret_item = item;
        found = true;
    }
    return found;
}

static Value extreme(const Call *call) {
    Value item;

    if (!find_extreme(call->rt, call->args[0], argument_or(call, 1, NULL_VALUE), call->variant, &item))
        throw_plain(call->rt, T_NO_ELEMENT_ERROR);
    return item;
}

/* An empty or a singleton list, set or map, or nCopies. */
static Value read_only(const Call *call) {
    Runtime *rt = call->rt;

    if (call->result != T_LIST) {
        Value map = map_new(rt, call->result);
        if (call->count)
            map_put(rt, map.object, call->args[0], argument_or(call, 1, boolean_value(true)));
        ((Map *)map.object)->access = ACCESS_READ_ONLY;
        return map;
    }

    Value list = list_new(rt, T_LIST);
    int64_t count = call->count == 2 ? call->args[0].whole : call->count;
    if (count < 0)
        throw_error(rt, T_ARGUMENT_ERROR, "List length = %ld", (long)count);
    for (int64_t i = 0; i < count; i++)
        list_add(rt, list, call->args[call->count - 1]);
    ((List *)list.object)->access = ACCESS_READ_ONLY;
    return list;
}

static Value add_all(const Call *call) {
    return boolean_value(collection_add_all(call->rt, call->args[0], call->args[1]));
}

static Value disjoint(const Call *call) {
    FOR_EACH (call->rt, item, call->args[0])
        if (collection_contains(call->rt, call->args[1], item))
            return boolean_value(false);
    return boolean_value(true);
}

static Value frequency(const Call *call) {
    int64_t count = 0;

    FOR_EACH (call->rt, item, call->args[0])
        count += value_equals(call->rt, call->args[1], item);
    return int_value(count);
}

static void exchange(Runtime *rt, Value list, int64_t i, int64_t j) {
    spend(rt, 1);
    list_set(rt, list, i, list_set(rt, list, j, list_get(rt, list, i)));
}

static Value swap(const Call *call) {
    exchange(call->rt, call->args[0], call->args[1].whole, call->args[2].whole);
    return NULL_VALUE;
}

static Value reverse(const Call *call) {
    uint32_t count = collection_size(call->rt, call->args[0]);

    for (uint32_t i = 0; i < count / 2; i++)
        exchange(call->rt, call->args[0], i, count - 1 - i);
    return NULL_VALUE;
}

/* The list and the array share their items. */
static Value as_list(const Call *call) {
    const List *array = call->args[0].object;

    return object_value(T_LIST, NEW(call->rt, List, .items = array->items, .count = array->count,
                                    .access = ACCESS_FIXED_SIZE));
}

static const Member COLLECTIONS[] = {
    {"static List EMPTY_LIST", read_only, 0},
    {"static Map EMPTY_MAP", read_only, 0},
    {"static Set EMPTY_SET", read_only, 0},
    {"static boolean addAll(Collection, def[])", add_all, 0},
    {"static boolean disjoint(Collection, Collection)", disjoint, 0},
    {"static List emptyList()", read_only, 0},
    {"static Map emptyMap()", read_only, 0},
    {"static Set emptySet()", read_only, 0},
    {"static int frequency(Collection, def)", frequency, 0},
    {"static def max(Collection)", extreme, 1},
    {"static def max(Collection, Comparator?)", extreme, 1},
    {"static def min(Collection)", extreme, -1},
    {"static def min(Collection, Comparator?)", extreme, -1},
    {"static List nCopies(int, def)", read_only, 0},
    {"static void reverse(List)", reverse, 0},
    {"static Set singleton(def)", read_only, 0},
    {"static List singletonList(def)", read_only, 0},
    {"static Map singletonMap(def, def)", read_only, 0},
    {"static void swap(List, int, int)", swap, 0},
    {0},
};

static const Member ARRAYS[] = {{"static List asList(Object[])", as_list, 0}, {0}};

const Class COLLECTIONS_CLASSES[] = {
    {T_COLLECTIONS, T_COLLECTIONS, COLLECTIONS, NULL},
    {T_ARRAYS, T_ARRAYS, ARRAYS, NULL},
    {0},
};
