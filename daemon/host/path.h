/* Compiled paths, as path.c finds values by them and assign.c writes them. */
#pragma once

#include "document/pattern.h"
#include "host/context.h"

struct RxPath {
    Slice name; /* ends in a NUL */
    uint32_t flags;
    bool is_meta;
    RxMeta meta;
    Pattern pattern;
};

/* One step of the way to a match, from the inside out. */
struct RxTrail {
    const RxTrail *outer;
    Node *object;
    Slice key;     /* the one followed out of that object */
    size_t offset; /* where the key starts in the dotted name */
    bool in_array; /* the object is an element */
};

/* Whether `name`, taken literally, finds anything in this container, even a null. */
bool path_exists(Context *context, Node *container, Slice name);

/* The size of the shortest key, of at least `from` bytes, that a dotted name could start with. */
static inline size_t path_next_key(Slice name, size_t from) {
    while (from < name.size && name.data[from] != '.')
        from++;
    return from;
}

/* What follows a key of that size and its dot. */
static inline Slice path_after_key(Slice name, size_t key_size) {
    return (Slice){name.data + key_size + 1, name.size - key_size - 1};
}

/* Fails the call past the deepest nesting, where a container inside itself would lead. */
bool path_may_descend(Context *context, unsigned depth);
