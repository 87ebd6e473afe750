#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

#define SMALLEST_BLOCK (16 * KIB)
#define LARGEST_SHARED_BLOCK (4 * MIB)

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    char memory[];
};

void arena_done(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->older;
        free(block);
    }
    *arena = (Arena){0};
}

void arena_add_block(Arena *arena, size_t size) {
    size = MAX(size + ARENA_ALIGNMENT, CLAMP(arena->capacity, SMALLEST_BLOCK, LARGEST_SHARED_BLOCK));
    ArenaBlock *block = xmalloc(sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    *arena =
        (Arena){.next = block->memory, .left = size, .blocks = block, .capacity = arena->capacity + size};
}

void arena_reset(Arena *arena) {
    ArenaBlock *block = arena->blocks;
    if (!block)
        return;
    if (!block->older && block->size <= LARGEST_SHARED_BLOCK + ARENA_ALIGNMENT) {
        arena->next = block->memory;
        arena->left = block->size;
        return;
    }
    /* One block as large as all of them, so that the same work needs no allocation next time. */
    size_t size = MIN(arena->capacity, LARGEST_SHARED_BLOCK);
    arena_done(arena);
    arena_add_block(arena, size);
}

Slice arena_copy(Arena *arena, Slice bytes) {
    if (!bytes.data)
        return bytes;
    char *copy = arena_alloc(arena, bytes.size + 1);
    memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (Slice){copy, bytes.size};
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
