/* List, LinkedList and ListIterator. */
#include "library/library.h"
#include "runtime/number_text.h"

enum {
    FIRST,
    LAST
};

static Value insert(const Call *call) {
    list_insert(call->rt, call->self, call->args[0].whole, call->args[1]);
    return NULL_VALUE;
}

static Value insert_all(const Call *call) {
    Value items = collection_copy(call->rt, T_ARRAY_LIST, call->args[1]);
    int64_t index = call->args[0].whole;

    if (index < 0 || index > collection_size(call->rt, call->self))
        throw_error(call->rt, T_INDEX_ERROR, "Index: %ld, Size: %u", (long)index,
                    collection_size(call->rt, call->self));
    FOR_EACH (call->rt, item, items)
        list_insert(call->rt, call->self, index++, item);
    return boolean_value(index > call->args[0].whole);
}

static Value get(const Call *call) {
    return list_get(call->rt, call->self, call->args[0].whole);
}

static Value set(const Call *call) {
    return list_set(call->rt, call->self, call->args[0].whole, call->args[1]);
}

static Value remove_at(const Call *call) {
    return list_remove(call->rt, call->self, call->args[0].whole);
}

static Value index_of(const Call *call) {
    const List *list = list_of(call->rt, call->self);

    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t index = call->variant == LAST ? list->count - 1 - i : i;
        if (value_equals(call->rt, call->args[0], list->items[index]))
            return int_value(index);
    }
    return int_value(-1);
}

static Value length(const Call *call) {
    return int_value(collection_size(call->rt, call->self));
}

static Value replace_all(const Call *call) {
    FOR_EACH (call->rt, item, call->self)
        list_set(call->rt, call->self, item_walk.last, call1(call->rt, call->args[0], item));
    return NULL_VALUE;
}

static Value sort(const Call *call) {
    bool has_comparator = call->count + !is_null(call->self) == 2;

    list_sort(call->rt, operand(call, 0), has_comparator ? operand(call, 1) : NULL_VALUE);
    return NULL_VALUE;
}

static Value sub_list(const Call *call) {
    return list_view(call->rt, call->self, call->args[0].whole, call->args[1].whole);
}

static bool step_into(Runtime *rt, Value *value, Value key) {
    if (type_is_map(value->type)) {
        const Entry *entry = map_find(rt, value->object, key);
        *value = entry ? entry->value : NULL_VALUE;
        return entry != NULL;
    }
    if (!type_is_list(not_null(rt, *value).type))
        throw_error(rt, T_ARGUMENT_ERROR, "Non-container [%s] at [%.*s]", type_name(value->type),
                    TEXT_ARGS(key));

    for (uint32_t i = 0; i < key.length; i++)
        if (!is_digit(key.text[i]))
            throw_error(rt, T_ARGUMENT_ERROR, "Could not parse [%.*s] as a int index into list",
                        TEXT_ARGS(key));

    /* Painless throws at the index just past the end, and gives the default only beyond it. */
    int64_t index = parse_whole(rt, T_INT, key, 10).whole;
    if (index > collection_size(rt, *value))
        return false;
    *value = list_get(rt, *value, index);
    return true;
}

Value get_by_path(const Call *call) {
    Runtime *rt = call->rt;
    Value path = call->args[0];
    Value value = call->self;

    if (path.length == 0 || path.text[path.length - 1] == '.' || memmem(path.text, path.length, "..", 2))
        throw_error(rt, T_ARGUMENT_ERROR, "Invalid path [%.*s]", TEXT_ARGS(path));
    for (uint32_t from = 0, to = 0; from < path.length; from = ++to) {
        while (to < path.length && path.text[to] != '.')
            to++;
        if (step_into(rt, &value, string_bytes(path, from, to)))
            continue;
        if (call->count == 1 || to < path.length)
            throw_error(rt, T_ARGUMENT_ERROR, "Could not find value at path [%.*s]", TEXT_ARGS(path));
        return call->args[1];
    }
    return value;
}

static int64_t end_index(const Call *call) {
    uint32_t count = collection_size(call->rt, call->self);

    if (count == 0)
        throw_plain(call->rt, T_NO_ELEMENT_ERROR);
    return call->variant == LAST ? count - 1 : 0;
}

static Value get_end(const Call *call) {
    return list_get(call->rt, call->self, end_index(call));
}

static Value remove_end(const Call *call) {
    return list_remove(call->rt, call->self, end_index(call));
}

static Value add_at_end(const Call *call) {
    list_insert(call->rt, call->self, call->variant == LAST ? length(call).whole : 0, call->args[0]);
    return NULL_VALUE;
}

static Value iterator_add(const Call *call) {
    Iterator *iterator = call->self.object;

    iterator_check(call->rt, iterator);
    list_insert(call->rt, iterator->source, iterator->index++, call->args[0]);
    iterator->last = -1;
    iterator->revision = list_of(call->rt, iterator->source)->revision;
    return NULL_VALUE;
}

static Value iterator_set(const Call *call) {
    const Iterator *iterator = call->self.object;

    if (iterator->last < 0)
        throw_plain(call->rt, T_STATE_ERROR);
    iterator_check(call->rt, iterator);
    list_set(call->rt, iterator->source, iterator->last, call->args[0]);
    return NULL_VALUE;
}

static Value iterator_index(const Call *call) {
    return int_value((int64_t)((Iterator *)call->self.object)->index + call->variant);
}

static const Member LIST[] = {
    {"void add(int, def)", insert, 0},
    {"boolean addAll(int, Collection)", insert_all, 0},
    {"def get(int)", get, 0},
    {"Object getByPath(String)", get_by_path, 0},
    {"Object getByPath(String, Object)", get_by_path, 0},
    {"int getLength()", length, 0},
    {"int indexOf(def)", index_of, FIRST},
    {"int lastIndexOf(def)", index_of, LAST},
    {"def remove(int)", remove_at, 0},
    {"void replaceAll(UnaryOperator)", replace_all, 0},
    {"def set(int, def)", set, 0},
    {"void sort(Comparator?)", sort, 0},
    {"List subList(int, int)", sub_list, 0},
    {0},
};

static const Member LINKED_LIST[] = {
    {"void addFirst(def)", add_at_end, FIRST},
    {"void addLast(def)", add_at_end, LAST},
    {"def getFirst()", get_end, FIRST},
    {"def getLast()", get_end, LAST},
    {"def removeFirst()", remove_end, FIRST},
    {"def removeLast()", remove_end, LAST},
    {0},
};

static const Member LIST_ITERATOR[] = {
    {"void add(def)", iterator_add, 0},
    {"int nextIndex()", iterator_index, 0},
    {"int previousIndex()", iterator_index, -1},
    {"void set(def)", iterator_set, 0},
    {0},
};

static const Member COLLECTIONS[] = {
    {"static void sort(List)", sort, 0},
    {"static void sort(List, Comparator?)", sort, 0},
    {0},
};

const Class LIST_CLASSES[] = {
    {T_LIST, T_LIST, LIST, NULL},
    {T_LINKED_LIST, T_LINKED_LIST, LINKED_LIST, NULL},
    {T_LIST_ITERATOR, T_LIST_ITERATOR, LIST_ITERATOR, NULL},
    {T_COLLECTIONS, T_COLLECTIONS, COLLECTIONS, NULL},
    {0},
};
