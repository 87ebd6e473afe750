/* Walking any collection or array. */
#include "runtime/iterator.h"

#include "runtime/object.h"

static bool is_sequence(Value value) {
    return type_is_list(value.type) || type_is_array(value.type);
}

static uint32_t revision_of(Value source) {
    return is_sequence(source) ? ((List *)source.object)->revision : ((Map *)source.object)->revision;
}

Iterator iterator_start(Runtime *rt, Value source) {
    Iterator iterator = {.source = source, .last = -1, .open = true};

    if (!is_sequence(not_null(rt, source))) {
        if (!is_instance(source, T_COLLECTION))
            throw_error(rt, T_ARGUMENT_ERROR, "Cannot iterate over [%s.%s]",
                        type_package(type_boxed(source.type)), type_name(type_boxed(source.type)));
        iterator.entries = map_walk(rt, source.object);
    }
    iterator.count = collection_size(rt, source);
    iterator.revision = revision_of(source);
    return iterator;
}

bool iterator_has_next(Runtime *rt, const Iterator *iterator) {
    return iterator->index != (iterator->entries ? iterator->count : list_of(rt, iterator->source)->count);
}

void iterator_check(Runtime *rt, const Iterator *iterator) {
    if (revision_of(iterator->source) != iterator->revision)
        throw_plain(rt, T_MODIFICATION_ERROR);
}

Value iterator_next(Runtime *rt, Iterator *iterator) {
    spend(rt, 1);
    iterator_check(rt, iterator);
    if (!iterator_has_next(rt, iterator))
        throw_plain(rt, T_NO_ELEMENT_ERROR);
    iterator->last = iterator->index++;
    if (!iterator->entries)
        return list_get(rt, iterator->source, iterator->last);

    const Entry *entry = iterator->entries[iterator->last];
    if (iterator->source.type == T_ENTRY_SET)
        return object_value(T_ENTRY, entry);
    return iterator->source.type == T_VALUES ? entry->value : entry->key;
}

void iterator_remove(Runtime *rt, Iterator *iterator) {
    if (iterator->last < 0)
        throw_plain(rt, T_STATE_ERROR);
    iterator_check(rt, iterator);
    if (iterator->entries) {
        map_remove(rt, iterator->source.object, iterator->entries[iterator->last]->key);
    } else {
        list_remove(rt, iterator->source, iterator->last);
        iterator->index = (uint32_t)iterator->last;
    }
    iterator->last = -1;
    iterator->revision = revision_of(iterator->source);
}

uint32_t collection_size(Runtime *rt, Value collection) {
    return is_sequence(collection) ? list_of(rt, collection)->count : map_size(rt, collection.object);
}

bool collection_add(Runtime *rt, Value collection, Value item) {
    if (is_sequence(collection)) {
        list_add(rt, collection, item);
        return true;
    }
    if (collection.type >= T_KEY_SET)
        check_access(rt, ACCESS_READ_ONLY, true);
    return is_null(map_put(rt, collection.object, item, boolean_value(true)));
}

bool collection_add_all(Runtime *rt, Value collection, Value items) {
    bool changed = false;

    if (items.object == collection.object)
        items = collection_copy(rt, T_ARRAY_LIST, items);
    FOR_EACH (rt, item, items)
        changed |= collection_add(rt, collection, item);
    return changed;
}

bool collection_contains(Runtime *rt, Value collection, Value item) {
    if (collection.type == T_ENTRY_SET) {
        const Entry *wanted = item.object;
        const Entry *entry = item.type == T_ENTRY ? map_find(rt, collection.object, wanted->key) : NULL;
        return entry && value_equals(rt, entry->value, wanted->value);
    }
    if (is_instance(collection, T_SET))
        return map_find(rt, collection.object, item) != NULL;
    FOR_EACH (rt, other, collection)
        if (value_equals(rt, item, other))
            return true;
    return false;
}

bool collection_contains_all(Runtime *rt, Value collection, Value items) {
    FOR_EACH (rt, item, items)
        if (!collection_contains(rt, collection, item))
            return false;
    return true;
}

Value collection_copy(Runtime *rt, Type type, Value items) {
    Value copy = list_new(rt, type);

    collection_add_all(rt, copy, items);
    return copy;
}
