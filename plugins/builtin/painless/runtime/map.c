/* Maps and sets. */
#include "runtime/map.h"

#include "runtime/document.h"
#include "runtime/object.h"

enum {
    MAX_LOG = 32,       /* a lazy map is searched linearly */
    FIRST_BUCKETS = 16, /* these three are java.util.HashMap's */
    LONG_BUCKET = 8,
    FEW_BUCKETS = 64,
};

Value map_new(Runtime *rt, Type type) {
    MapOrder order = ORDER_HASH;

    if (type == T_LINKED_HASH_MAP || type == T_LINKED_HASH_SET)
        order = ORDER_INSERTION;
    else if (type == T_TREE_MAP || type == T_TREE_SET)
        order = ORDER_SORTED;
    return object_value(type, NEW(rt, Map, .order = order));
}

static uint32_t spread_hash(Runtime *rt, Value key) {
    uint32_t hash = (uint32_t)value_hash(rt, key);

    return hash ^ (hash >> 16);
}

static Entry **bucket_of(const Map *map, uint32_t hash) {
    return &map->buckets[hash & (map->bucket_count - 1)];
}

/* Returns how many entries were in the bucket before it. */
static uint32_t link_last(Map *map, Entry *entry) {
    Entry **link = bucket_of(map, entry->hash);
    uint32_t before = 0;

    for (; *link; link = &(*link)->next)
        before++;
    entry->next = NULL;
    *link = entry;
    return before;
}

static void resize(Runtime *rt, Map *map, uint32_t bucket_count) {
    Entry **old = map->buckets;
    uint32_t old_count = old ? map->bucket_count : 0;

    map->buckets = allocate_zeroed(rt, bucket_count * sizeof(Entry *));
    map->bucket_count = bucket_count;
    map->walk = NULL;
    for (uint32_t i = 0; i < old_count; i++) {
        for (Entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            spend(rt, link_last(map, entry));
        }
    }
}

static void grow(Runtime *rt, Map *map) {
    resize(rt, map, map->buckets ? map->bucket_count * 2 : FIRST_BUCKETS);
}

static uint32_t threshold(uint32_t bucket_count) {
    return (uint32_t)((uint64_t)bucket_count * 3 / 4);
}

/* The index of the key in a sorted map, or of where it belongs. */
static uint32_t search_sorted(Runtime *rt, const Map *map, Value key, bool *ret_found) {
    uint32_t low = 0;
    uint32_t revision = map->revision;

    *ret_found = false;
    if (is_null(map->comparator))
        value_compare(rt, key, key);
    for (uint32_t high = map->entry_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        int32_t order = value_compare_by(rt, map->comparator, key, map->entries[middle]->key);
        if (map->revision != revision)
            refuse(rt, "a comparator that changes its own map is not supported");
        *ret_found = order == 0;
        if (order == 0)
            return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static Entry *record(Runtime *rt, Map *map, uint32_t index, Value key, Value value) {
    Entry *entry = allocate(rt, sizeof(Entry));

    *entry = (Entry){.key = key, .value = value, .map = map};
    map->entries = reserve(rt, map->entries, &map->entry_capacity, map->entry_count + 1, sizeof(Entry *));
    if (index < map->entry_count)
        memmove(map->entries + index + 1, map->entries + index, (map->entry_count - index) * sizeof(Entry *));
    spend(rt, 1 + (map->entry_count - index) / BYTES_PER_STEP);
    map->entries[index] = entry;
    map->entry_count++;
    return entry;
}

static void note_resize(Map *map, int change) {
    map->size += (uint32_t)change;
    map->revision++;
    map->walk = NULL;
}

static Entry *add(Runtime *rt, Map *map, Value key, Value value) {
    if (map->lazy)
        return record(rt, map, map->entry_count, key, value);
    if (map->order == ORDER_SORTED) {
        bool found;
        Entry *entry = record(rt, map, search_sorted(rt, map, key, &found), key, value);
        note_resize(map, 1);
        return entry;
    }

    uint32_t hash = spread_hash(rt, key);
    Entry *entry = record(rt, map, map->entry_count, key, value);
    entry->hash = hash;
    if (!map->buckets)
        grow(rt, map);
    if (link_last(map, entry) >= LONG_BUCKET && map->bucket_count < FEW_BUCKETS)
        grow(rt, map);
    note_resize(map, 1);
    if (map->size > threshold(map->bucket_count))
        grow(rt, map);
    return entry;
}

static void drop(Runtime *rt, Map *map, Entry *entry) {
    entry->removed = true;
    if (map->lazy)
        return;
    if (map->order == ORDER_SORTED) {
        bool found;
        uint32_t index = search_sorted(rt, map, entry->key, &found);
        if (!found)
            refuse(rt, "a comparator that contradicts itself is not supported");
        memmove(map->entries + index, map->entries + index + 1,
                (--map->entry_count - index) * sizeof(Entry *));
    } else {
        Entry **link = bucket_of(map, entry->hash);
        while (*link != entry)
            link = &(*link)->next;
        *link = entry->next;
    }
    note_resize(map, -1);
}

/* Reads the whole object, then does to it again what the log says was done. */
static void complete(Runtime *rt, Map *map) {
    if (!map->lazy)
        return;

    Entry **log = map->entries;
    uint32_t log_count = map->entry_count;
    Value key;
    Value value;
    *map = (Map){.origin = map->origin, .is_context = map->is_context};
    for (RxEntry member = {0}; document_next_member(rt, map, &member, &key, &value);) {
        Entry *entry = map_find(rt, map, key);
        entry = entry ? entry : add(rt, map, key, value);
        entry->value = value;
        entry->original = true;
    }
    for (uint32_t i = 0; i < log_count; i++) {
        Entry *entry = map_find(rt, map, log[i]->key);
        entry = entry ? entry : add(rt, map, log[i]->key, NULL_VALUE);
        entry->value = log[i]->value;
        entry->changed = log[i]->changed;
        if (log[i]->removed)
            drop(rt, map, entry);
    }
}

static Entry *find_lazily(Runtime *rt, Map *map, Value key) {
    Value value;

    for (uint32_t i = map->entry_count; i-- > 0;)
        if (string_equals(map->entries[i]->key, key))
            return map->entries[i]->removed ? NULL : map->entries[i];
    if (!document_member(rt, map, key, &value))
        return NULL;
    Entry *entry = add(rt, map, key, value);
    entry->original = true;
    return entry;
}

Entry *map_find(Runtime *rt, Map *map, Value key) {
    if (map->lazy && key.type == T_STRING && map->entry_count < MAX_LOG)
        return find_lazily(rt, map, key);
    complete(rt, map);
    if (map->order == ORDER_SORTED) {
        bool found;
        uint32_t index = search_sorted(rt, map, key, &found);
        return found ? map->entries[index] : NULL;
    }
    if (!map->buckets)
        return NULL;

    uint32_t hash = spread_hash(rt, key);
    for (Entry *entry = *bucket_of(map, hash); entry; entry = entry->next) {
        spend(rt, 1);
        if (entry->hash == hash && value_equals(rt, key, entry->key))
            return entry;
    }
    return NULL;
}

Value map_get(Runtime *rt, Map *map, Value key) {
    const Entry *entry = map_find(rt, map, key);

    return entry ? entry->value : NULL_VALUE;
}

Value entry_set(Runtime *rt, Entry *entry, Value value) {
    Value old = entry->value;

    if (entry->map->access != ACCESS_FULL)
        check_access(rt, entry->map->access, false);
    entry->value = value;
    entry->changed = true;
    return old;
}

Value map_put(Runtime *rt, Map *map, Value key, Value value) {
    if (map->access != ACCESS_FULL)
        check_access(rt, map->access, true);

    Entry *entry = map_find(rt, map, key);
    return entry_set(rt, entry ? entry : add(rt, map, key, NULL_VALUE), value);
}

Value map_remove(Runtime *rt, Map *map, Value key) {
    Entry *entry = map_find(rt, map, key);

    if (!entry)
        return NULL_VALUE;
    check_access(rt, map->access, true);
    drop(rt, map, entry);
    return entry->value;
}

void map_before_compute(Runtime *rt, Map *map) {
    complete(rt, map);
    check_access(rt, map->access, true);
    if (map->order != ORDER_SORTED && (!map->buckets || map->size > threshold(map->bucket_count)))
        grow(rt, map);
}

void map_add_computed(Runtime *rt, Map *map, Value key, Value value) {
    if (map->order == ORDER_SORTED) {
        map_put(rt, map, key, value);
        return;
    }

    uint32_t hash = spread_hash(rt, key);
    Entry *entry = record(rt, map, map->entry_count, key, value);
    uint32_t before = 0;
    entry->hash = hash;
    entry->changed = true;
    entry->next = *bucket_of(map, hash);
    *bucket_of(map, hash) = entry;
    note_resize(map, 1);
    for (const Entry *other = entry->next; other; other = other->next)
        before++;
    if (before >= LONG_BUCKET - 1 && map->bucket_count < FEW_BUCKETS)
        grow(rt, map);
}

void map_expect(Runtime *rt, Map *map, uint32_t size) {
    complete(rt, map);
    if (size == 0 || map->order == ORDER_SORTED)
        return;
    check_access(rt, map->access, true);

    uint32_t bucket_count = map->buckets ? map->bucket_count : 1;
    while (size > threshold(bucket_count))
        bucket_count *= 2;
    if (bucket_count != map->bucket_count)
        resize(rt, map, bucket_count);
}

void map_put_all(Runtime *rt, Map *map, Map *from) {
    uint32_t size = map_size(rt, from);
    Entry **entries = map_walk(rt, from);

    map_expect(rt, map, size);
    for (uint32_t i = 0; i < size; i++)
        map_put(rt, map, entries[i]->key, entries[i]->value);
}

uint32_t map_size(Runtime *rt, Map *map) {
    complete(rt, map);
    return map->size;
}

Entry **map_walk(Runtime *rt, Map *map) {
    complete(rt, map);
    if (map->walk)
        return map->walk;

    Entry **walk = allocate(rt, map->size * sizeof(Entry *));
    uint32_t count = 0;
    spend(rt, (map->bucket_count + map->entry_count) / 4);
    for (uint32_t i = 0; map->order == ORDER_HASH && i < map->bucket_count; i++)
        for (Entry *entry = map->buckets[i]; entry; entry = entry->next)
            walk[count++] = entry;
    for (uint32_t i = 0; map->order != ORDER_HASH && i < map->entry_count; i++)
        if (!map->entries[i]->removed)
            walk[count++] = map->entries[i];
    map->walk = walk;
    return walk;
}
