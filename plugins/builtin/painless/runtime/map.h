/* Maps, and sets as maps without values. They iterate in the order that Java's do, which for a HashMap takes
 * growing the same table at the same moments.
 *
 * A map that stands for an object of the document starts lazy: it looks single keys up in the host's tree,
 * and its entries are a log of what was read and changed. It reads the rest only to be counted or walked. */
#pragma once

#include "runtime/list.h"

typedef enum MapOrder {
    ORDER_HASH,
    ORDER_INSERTION,
    ORDER_SORTED,
} MapOrder;

typedef struct Map Map;
typedef struct Entry Entry;

struct Entry {
    Value key;
    Value value;
    Map *map;
    Entry *next; /* in its bucket */
    uint32_t hash;
    bool removed;
    bool changed;
    bool original; /* the document has it */
};

struct Map {
    Entry **entries; /* as they were added, with the removed ones; of a sorted map, sorted and without */
    uint32_t entry_count;
    uint32_t entry_capacity;
    Entry **buckets;
    uint32_t bucket_count;
    uint32_t size;
    uint32_t revision; /* Java's modCount */
    MapOrder order;
    Access access;
    Value comparator;
    Entry **walk; /* what map_walk gave, until the keys change */
    RxValue *origin;
    bool is_context; /* it is ctx */
    bool lazy;
};

/* Takes the type of a map or of a set. */
Value map_new(Runtime *rt, Type type);

/* NULL if there is none. */
Entry *map_find(Runtime *rt, Map *map, Value key);
Value map_get(Runtime *rt, Map *map, Value key);

/* These return the old value, or null. */
Value map_put(Runtime *rt, Map *map, Value key, Value value);
Value map_remove(Runtime *rt, Map *map, Value key);
Value entry_set(Runtime *rt, Entry *entry, Value value);

/* Adds a new key as compute and merge do, which is first in its bucket. Call map_before_compute first. */
void map_before_compute(Runtime *rt, Map *map);
void map_add_computed(Runtime *rt, Map *map, Value key, Value value);

/* Sizes the table for this many keys, as the copying constructors and putAll do. */
void map_expect(Runtime *rt, Map *map, uint32_t size);
void map_put_all(Runtime *rt, Map *map, Map *from);

uint32_t map_size(Runtime *rt, Map *map);

/* Its map_size entries in the order of iteration. */
Entry **map_walk(Runtime *rt, Map *map);
