/* Walking any collection or array, and what else all collections have in common. */
#pragma once

#include "runtime/map.h"

typedef struct Iterator {
    Value source;
    Entry **entries; /* NULL over a list or an array */
    uint32_t count;  /* of those entries */
    uint32_t index;
    uint32_t revision;
    int64_t last; /* the index last returned, or -1 */
    bool open;    /* FOR_EACH's own */
} Iterator;

Iterator iterator_start(Runtime *rt, Value source);
bool iterator_has_next(Runtime *rt, const Iterator *iterator);
Value iterator_next(Runtime *rt, Iterator *iterator);
void iterator_remove(Runtime *rt, Iterator *iterator);

/* Throws if the collection was changed behind the iterator's back. */
void iterator_check(Runtime *rt, const Iterator *iterator);

static inline bool iterator_step(Runtime *rt, Iterator *iterator, Value *ret_item) {
    if (!iterator_has_next(rt, iterator))
        return false;
    *ret_item = iterator_next(rt, iterator);
    return true;
}

/* Declares `item`, and the Iterator item_walk. */
#define FOR_EACH(rt, item, source)                                                                           \
    for (Iterator item##_walk = iterator_start(rt, source); item##_walk.open; item##_walk.open = false)      \
        for (Value item; iterator_step(rt, &item##_walk, &(item));)

uint32_t collection_size(Runtime *rt, Value collection);
bool collection_add(Runtime *rt, Value collection, Value item);
bool collection_add_all(Runtime *rt, Value collection, Value items);
bool collection_contains(Runtime *rt, Value collection, Value item);
bool collection_contains_all(Runtime *rt, Value collection, Value items);

/* A new ArrayList, or an array of this type, with the same items. */
Value collection_copy(Runtime *rt, Type type, Value items);
