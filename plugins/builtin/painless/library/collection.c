/* Iterable, Collection, Set and Iterator, with the methods that a Map has in the same form. */
#include "library/library.h"

enum {
    KEEP_MATCHES,
    DROP_MATCHES
};

static Value new_collection(const Call *call) {
    Runtime *rt = call->rt;
    Type type = call->owner;
    Value items = call->count ? call->args[0] : call->self;

    if (!is_null(call->self))
        type = call->self.type;
    Value collection = type_is_list(type) ? list_new(rt, type) : map_new(rt, type);
    if (is_null(items))
        return collection;
    if (!type_is_list(type)) {
        /* The constructor leaves room for twelve at least; clone() does not. */
        uint32_t size = collection_size(rt, items);
        map_expect(rt, collection.object, call->count && size < 12 ? 12 : size);
        ((Map *)collection.object)->comparator = call->count ? NULL_VALUE : ((Map *)items.object)->comparator;
    }
    collection_add_all(rt, collection, items);
    return collection;
}

static Value for_each(const Call *call) {
    int32_t index = 0;

    FOR_EACH (call->rt, item, call->self) {
        call_function(call->rt, call->args[0], (Value[]){item, int_value(index++)}, (unsigned)call->variant);
        if (call->result == T_VOID)
            iterator_check(call->rt, &item_walk);
    }
    return call->result == T_VOID ? NULL_VALUE : call->self;
}

static Value iterator(const Call *call) {
    Iterator *walk = allocate(call->rt, sizeof(Iterator));

    *walk = iterator_start(call->rt, call->self);
    return object_value(call->result, walk);
}

static Value items_of(const Call *call) {
    return call->owner == T_MAP ? object_value(T_ENTRY_SET, call->self.object) : call->self;
}

Value apply_to_item(const Call *call, Value item) {
    Value function = call->args[call->count - 1];
    if (call->owner != T_MAP)
        return call1(call->rt, function, item);
    const Entry *entry = item.object;
    return call2(call->rt, function, entry->key, entry->value);
}

/* The variant is the answer that settles it: true for any, false for every. */
static Value quantify(const Call *call) {
    FOR_EACH (call->rt, item, items_of(call))
        if (is_true(call->rt, apply_to_item(call, item)) == call->variant)
            return boolean_value(call->variant);
    return boolean_value(!call->variant);
}

static Value as_list(const Call *call) {
    return type_is_list(call->self.type) ? call->self : collection_copy(call->rt, T_ARRAY_LIST, call->self);
}

/* The variant says whether nulls are dropped. */
static Value map_items(const Call *call) {
    Value results = call->count == 2 ? call->args[0] : list_new(call->rt, T_ARRAY_LIST);

    FOR_EACH (call->rt, item, items_of(call)) {
        Value result = apply_to_item(call, item);
        if (!call->variant || !is_null(result))
            collection_add(call->rt, results, result);
    }
    return results;
}

static Value group_by(const Call *call) {
    Runtime *rt = call->rt;
    Value groups = map_new(rt, T_LINKED_HASH_MAP);

    FOR_EACH (rt, item, call->self) {
        Value key = call1(rt, call->args[0], item);
        if (!map_find(rt, groups.object, key))
            map_put(rt, groups.object, key, list_new(rt, T_ARRAY_LIST));
        list_add(rt, map_get(rt, groups.object, key), item);
    }
    return groups;
}

static Value join(const Call *call) {
    return value_join(call->rt, call->self, call->args[0]);
}

static Value sum(const Call *call) {
    double total = 0;

    FOR_EACH (call->rt, item, call->self) {
        Value number = call->count ? coerce(call->rt, call1(call->rt, call->args[0], item), T_DOUBLE)
                                   : coerce(call->rt, item, T_NUMBER);
        total += number_convert(call->rt, not_null(call->rt, number), T_DOUBLE).real;
    }
    return double_value(total);
}

static Value add(const Call *call) {
    return boolean_value(collection_add(call->rt, call->self, call->args[0]));
}

static Value add_all(const Call *call) {
    return boolean_value(collection_add_all(call->rt, call->self, call->args[0]));
}

static Value clear(const Call *call) {
    if (type_is_list(call->self.type)) {
        list_truncate(call->rt, call->self, 0);
        return NULL_VALUE;
    }
    FOR_EACH (call->rt, key, object_value(T_KEY_SET, call->self.object))
        iterator_remove(call->rt, &key_walk);
    return NULL_VALUE;
}

static Value contains(const Call *call) {
    return boolean_value(collection_contains(call->rt, call->self, call->args[0]));
}

static Value contains_all(const Call *call) {
    return boolean_value(collection_contains_all(call->rt, call->self, call->args[0]));
}

static Value size(const Call *call) {
    uint32_t count = collection_size(call->rt, call->self);

    return call->result == T_INT ? int_value(count) : boolean_value(count == 0);
}

static bool matches(Runtime *rt, Value test, Value item) {
    return test.type == T_LAMBDA ? is_true(rt, call1(rt, test, item)) : collection_contains(rt, test, item);
}

/* A list stays as it is until every item has been tested. */
static Value filter_in_place(const Call *call) {
    Runtime *rt = call->rt;
    bool is_list = type_is_list(call->self.type);
    uint32_t before = collection_size(rt, call->self);
    Value kept = list_new(rt, T_ARRAY_LIST);

    FOR_EACH (rt, item, call->self) {
        if (matches(rt, call->args[0], item) != (call->variant == DROP_MATCHES))
            list_add(rt, kept, item);
        else if (!is_list)
            iterator_remove(rt, &item_walk);
        iterator_check(rt, &item_walk);
    }
    if (is_list && collection_size(rt, kept) != before) {
        list_truncate(rt, call->self, 0);
        collection_add_all(rt, call->self, kept);
    }
    return boolean_value(collection_size(rt, kept) != before);
}

static Value stream(const Call *call) {
    return stream_over(call->rt, T_STREAM, call->self);
}

static Value to_array(const Call *call) {
    if (call->count == 0)
        return collection_copy(call->rt, T_OBJECT + ARRAY_OF, call->self);

    Value array = call->args[0];
    uint32_t count = collection_size(call->rt, call->self);
    int64_t index = 0;
    if (collection_size(call->rt, array) < count)
        array = array_new(call->rt, array.type, count);
    FOR_EACH (call->rt, item, call->self)
        list_set(call->rt, array, index++, coerce(call->rt, item, array.type - ARRAY_OF));
    if (index < collection_size(call->rt, array))
        list_set(call->rt, array, index, NULL_VALUE);
    return array;
}

static Value find(const Call *call) {
    FOR_EACH (call->rt, item, items_of(call))
        if (is_true(call->rt, apply_to_item(call, item)))
            return item;
    return NULL_VALUE;
}

static Value find_result(const Call *call) {
    FOR_EACH (call->rt, item, items_of(call)) {
        Value result = apply_to_item(call, item);
        if (!is_null(result))
            return result;
    }
    return call->count == 2 ? call->args[0] : NULL_VALUE;
}

/* The variant says whether the items that fail the test are wanted too. */
static Value partition(const Call *call) {
    Runtime *rt = call->rt;
    Value sides = list_new(rt, T_ARRAY_LIST);

    list_add(rt, sides, list_new(rt, T_ARRAY_LIST));
    list_add(rt, sides, list_new(rt, T_ARRAY_LIST));
    FOR_EACH (rt, item, call->self)
        list_add(rt, list_get(rt, sides, !matches(rt, call->args[0], item)), item);
    return call->variant ? sides : list_get(rt, sides, 0);
}

static Value set_remove(const Call *call) {
    Value key = call->args[0];

    if (!collection_contains(call->rt, call->self, key))
        return boolean_value(false);
    map_remove(call->rt, call->self.object,
               call->self.type == T_ENTRY_SET ? ((Entry *)key.object)->key : key);
    return boolean_value(true);
}

static Value has_next(const Call *call) {
    return boolean_value(iterator_has_next(call->rt, call->self.object));
}

static Value next(const Call *call) {
    return iterator_next(call->rt, call->self.object);
}

static Value remove_last(const Call *call) {
    iterator_remove(call->rt, call->self.object);
    return NULL_VALUE;
}

static const Member ITERABLE[] = {
    {"boolean any(Predicate)", quantify, true},
    {"Collection asCollection()", return_self, 0},
    {"List asList()", as_list, 0},
    {"def each(Consumer)", for_each, 1},
    {"def eachWithIndex(BiConsumer)", for_each, 2},
    {"boolean every(Predicate)", quantify, false},
    {"List findResults(Function)", map_items, true},
    {"void forEach(Consumer)", for_each, 1},
    {"Map groupBy(Function)", group_by, 0},
    {"Iterator iterator()", iterator, 0},
    {"String join(String)", join, 0},
    {"double sum()", sum, 0},
    {"double sum(Function)", sum, 0},
    {0},
};

static const Member COLLECTION[] = {
    {"boolean add(def)", add, 0},
    {"boolean addAll(Collection)", add_all, 0},
    {"List collect(Function)", map_items, false},
    {"def collect(Collection, Function)", map_items, false},
    {"boolean contains(def)", contains, 0},
    {"boolean containsAll(Collection)", contains_all, 0},
    {"def find(Predicate)", find, 0},
    {"List findAll(Predicate)", partition, false},
    {"def findResult(Function)", find_result, 0},
    {"def findResult(def, Function)", find_result, 0},
    {"boolean removeAll(Collection)", filter_in_place, DROP_MATCHES},
    {"boolean removeIf(Predicate)", filter_in_place, DROP_MATCHES},
    {"boolean retainAll(Collection)", filter_in_place, KEEP_MATCHES},
    {"List split(Predicate)", partition, true},
    {"Stream stream()", stream, 0},
    {"def[] toArray()", to_array, 0},
    {"def[] toArray(def[])", to_array, 0},
    {0},
};

static const Member COLLECTION_OR_MAP[] = {
    {"void clear()", clear, 0},
    {"boolean isEmpty()", size, 0},
    {"int size()", size, 0},
    {0},
};

static const Member MAP[] = {
    {"List collect(BiFunction)", map_items, false},
    {"def collect(Collection, BiFunction)", map_items, false},
    {"boolean every(BiPredicate)", quantify, false},
    {"Map.Entry find(BiPredicate)", find, 0},
    {"def findResult(BiFunction)", find_result, 0},
    {"def findResult(def, BiFunction)", find_result, 0},
    {"List findResults(BiFunction)", map_items, true},
    {0},
};

static const Member CONCRETE[] = {
    {"self new()", new_collection, 0},
    {"self new(Collection)", new_collection, 0},
    {"def clone()", new_collection, 0},
    {0},
};

static const Member TREE_SET[] = {
    {"self new()", new_collection, 0},
    {"def clone()", new_collection, 0},
    {0},
};

static const Member LIST[] = {{"ListIterator listIterator()", iterator, 0}, {0}};
static const Member SET[] = {{"boolean remove(def)", set_remove, 0}, {0}};

static const Member ITERATOR[] = {
    {"boolean hasNext()", has_next, 0},
    {"def next()", next, 0},
    {"void remove()", remove_last, 0},
    {0},
};

const Class COLLECTION_CLASSES[] = {
    {T_ITERABLE, T_ITERABLE, ITERABLE, NULL},
    {T_COLLECTION, T_COLLECTION, COLLECTION, NULL},
    {T_COLLECTION, T_COLLECTION, COLLECTION_OR_MAP, NULL},
    {T_MAP, T_MAP, COLLECTION_OR_MAP, NULL},
    {T_MAP, T_MAP, MAP, NULL},
    {T_ARRAY_LIST, T_LINKED_LIST, CONCRETE, NULL},
    {T_HASH_SET, T_LINKED_HASH_SET, CONCRETE, NULL},
    {T_TREE_SET, T_TREE_SET, TREE_SET, NULL},
    {T_LIST, T_LIST, LIST, NULL},
    {T_SET, T_SET, SET, NULL},
    {T_ITERATOR, T_ITERATOR, ITERATOR, NULL},
    {0},
};
