#include "document/key_index.h"

#include <xxhash.h>

#define NO_LINK UINT32_MAX

/* Each key has one bucket, which starts a chain through its members from the last to the first. */
struct KeyIndex {
    size_t mask;
    uint32_t *buckets;
    uint32_t *earlier;
};

static uint32_t *find_bucket(KeyIndex *index, const Member *members, Slice key) {
    /* The address is a seed that a document's author cannot know. */
    for (size_t i = XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)index);; i++) {
        uint32_t *bucket = &index->buckets[i & index->mask];
        if (*bucket == NO_LINK || slice_equal(member_key(&members[*bucket]), key))
            return bucket;
    }
}

void key_index_add(KeyIndex *index, const Member *members, size_t slot) {
    uint32_t *bucket = find_bucket(index, members, member_key(&members[slot]));
    index->earlier[slot] = *bucket;
    *bucket = (uint32_t)slot;
}

KeyIndex *key_index_build(const Node *object, Arena *arena) {
    size_t size = 1;
    while (size < (size_t)object->capacity * 2)
        size *= 2;

    KeyIndex *index = arena_alloc(arena, sizeof *index);
    index->mask = size - 1;
    index->buckets = memset(arena_alloc(arena, size * sizeof(uint32_t)), 0xFF, size * sizeof(uint32_t));
    index->earlier = arena_alloc(arena, object->capacity * sizeof(uint32_t));
    for (size_t slot = 0; slot < object->slots; slot++)
        if (!object->members[slot].removed)
            key_index_add(index, object->members, slot);
    return index;
}

size_t key_index_find_earlier(KeyIndex *index, const Member *members, size_t slot) {
    /* Removed members are unlinked on the way, so that no search passes one twice. */
    uint32_t *link = &index->earlier[slot];
    while (*link != NO_LINK && members[*link].removed)
        *link = index->earlier[*link];
    return *link == NO_LINK ? SLOT_NONE : *link;
}

size_t key_index_find(KeyIndex *index, const Member *members, Slice key) {
    uint32_t slot = *find_bucket(index, members, key);
    if (slot == NO_LINK)
        return SLOT_NONE;
    return members[slot].removed ? key_index_find_earlier(index, members, slot) : slot;
}
