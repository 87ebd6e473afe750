/* Borrowed bytes. They may hold NULs and need not end in one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct Slice {
    const char *data; /* NULL means absent, which differs from empty */
    size_t size;
} Slice;

#define SLICE(literal) ((Slice){"" literal, sizeof(literal) - 1})

/* The arguments for a "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).size, (slice).data ? (slice).data : ""

static inline Slice slice_of(const char *text) {
    return (Slice){text, text ? strlen(text) : 0};
}

static inline bool slice_equal(Slice a, Slice b) {
    if (!a.data || !b.data)
        return a.data == b.data;
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}
