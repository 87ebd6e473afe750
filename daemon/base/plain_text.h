/* Trimming and cutting text, such as what editors put around the contents of a file. */
#pragma once

#include <ctype.h>

#include "base/slice.h"

static inline Slice text_without_bom(Slice text) {
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        return (Slice){text.data + 3, text.size - 3};
    return text;
}

static inline bool text_is_utf16(Slice text) {
    return text.size >= 2 && (memcmp(text.data, "\xFF\xFE", 2) == 0 || memcmp(text.data, "\xFE\xFF", 2) == 0);
}

/* Drops one final LF or CRLF. */
static inline Slice text_without_line_end(Slice text) {
    if (text.size > 0 && text.data[text.size - 1] == '\n')
        text.size -= text.size > 1 && text.data[text.size - 2] == '\r' ? 2 : 1;
    return text;
}

static inline Slice text_trimmed(Slice text) {
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (Slice){text.data + 1, text.size - 1};
    return text;
}

/* Cuts off and returns what comes before the first `separator`. */
static inline Slice text_take_until(Slice *text, char separator) {
    const char *found = memchr(text->data, separator, text->size);
    Slice head = {text->data, found ? (size_t)(found - text->data) : text->size};
    size_t used = head.size + (found != NULL);
    *text = (Slice){text->data + used, text->size - used};
    return head;
}

/* The column of `at` within its line, in characters and from 1. */
static inline size_t text_column(const char *start, const char *at) {
    size_t column = 1;
    for (; at > start && at[-1] != '\n'; at--)
        column += (at[-1] & 0xC0) != 0x80;
    return column;
}
