/* Allocation. Running out of memory ends the process: a worker resumes from its checkpoint, and every
 * size that input controls is capped before it gets here. */
#pragma once

#include <stdlib.h>

#include "base/macro.h"

#define _allocates_ __attribute__((returns_nonnull, warn_unused_result))

_allocates_ void *xmalloc(size_t size);
_allocates_ void *xcalloc(size_t count, size_t size);
_allocates_ void *xreallocarray(void *memory, size_t count, size_t size);
_allocates_ char *xstrdup(const char *text);
_allocates_ char *xstrndup(const char *text, size_t size);
_allocates_ _printf_(1, 2) char *xasprintf(const char *format, ...);

/* Makes room for `needed` elements in a growing array. */
#define GROW(array, capacity, needed)                                                                        \
    do {                                                                                                     \
        if ((needed) > (capacity)) {                                                                         \
            (capacity) = MAX((size_t)(needed), (size_t)(capacity)*2);                                        \
            (array) = xreallocarray(array, capacity, sizeof(__typeof__(*(array))));                          \
        }                                                                                                    \
    } while (0)

static inline void freep(void *pointer) {
    free(*(void **)pointer);
}
#define _cleanup_free_ _cleanup_(freep)
