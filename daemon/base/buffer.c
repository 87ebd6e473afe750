#include "base/buffer.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void buffer_done(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_grow(Buffer *buffer, size_t extra) {
    buffer->capacity = MAX(buffer->size + extra + 64, buffer->capacity + buffer->capacity / 2);
    buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    va_start(arguments, format);
    (void)vsnprintf(buffer_reserve(buffer, size + 1), size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

void buffer_append_url_encoded(Buffer *buffer, Slice text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < 0x80 && (isalnum(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~'))
            buffer_append_char(buffer, (char)byte);
        else
            buffer_printf(buffer, "%%%02X", byte);
    }
}

const char *buffer_string(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}
