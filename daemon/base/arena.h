/* Memory that is released all at once. A zeroed Arena is empty. */
#pragma once

#include "base/macro.h"
#include "base/slice.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena {
    char *next;
    size_t left;
    ArenaBlock *blocks;
    size_t capacity; /* of all blocks */
} Arena;

#define ARENA_ALIGNMENT ((size_t)8)

void arena_done(Arena *arena);

/* Releases every allocation, keeping a modest amount of memory for the next use. */
void arena_reset(Arena *arena);

void arena_add_block(Arena *arena, size_t size);

/* Uninitialised, and never NULL. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    size = (size + ARENA_ALIGNMENT - 1) & ~(ARENA_ALIGNMENT - 1);
    if (size >= arena->left)
        arena_add_block(arena, size);
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

/* The copy ends in a NUL that its size does not count. An absent slice stays absent. */
Slice arena_copy(Arena *arena, Slice bytes);

_printf_(2, 3) char *arena_printf(Arena *arena, const char *format, ...);
