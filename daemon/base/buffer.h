/* A growing run of bytes. A zeroed Buffer is empty; whoever fills it from input caps it. */
#pragma once

#include <stdint.h>

#include "base/macro.h"
#include "base/slice.h"

typedef struct Buffer {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

void buffer_done(Buffer *buffer);
void buffer_grow(Buffer *buffer, size_t extra);

/* Returns room for `extra` bytes at the end. The caller adds what it used to `size`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (!buffer->data || buffer->capacity - buffer->size < extra)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void buffer_append(Buffer *buffer, Slice bytes) {
    char *room = buffer_reserve(buffer, bytes.size);
    if (bytes.size > 0)
        memcpy(room, bytes.data, bytes.size);
    buffer->size += bytes.size;
}

static inline void buffer_append_char(Buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline Slice buffer_slice(const Buffer *buffer) {
    return (Slice){buffer->data ? buffer->data : "", buffer->size};
}

_printf_(2, 3) void buffer_printf(Buffer *buffer, const char *format, ...);

/* Appends text with all but unreserved characters percent-encoded, so it stays one part of a URL. */
void buffer_append_url_encoded(Buffer *buffer, Slice text);

/* The contents with a NUL after them, valid until the next change. */
const char *buffer_string(Buffer *buffer);
