/* UTF-8, and its extension to lone surrogates (WTF-8), which decoded strings use. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

#define UTF8_INVALID 0
#define UTF8_TRUNCATED (-1)

/* The size of the sequence that starts with a byte past ASCII, or one of the two above. */
static inline int utf8_sequence(const char *at, const char *end, bool surrogates) {
    const unsigned char *bytes = (const unsigned char *)at;
    unsigned lead = bytes[0];
    if (lead < 0xC2 || lead > 0xF4)
        return UTF8_INVALID;
    int size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;

    /* The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF. */
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED && !surrogates ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < size; i++, low = 0x80, high = 0xBF) {
        if (at + i == end)
            return UTF8_TRUNCATED;
        if (bytes[i] < low || bytes[i] > high)
            return UTF8_INVALID;
    }
    return size;
}

static inline bool wtf8_valid(Slice text) {
    for (size_t i = 0; i < text.size;) {
        int size = (unsigned char)text.data[i] < 0x80
                       ? 1
                       : utf8_sequence(text.data + i, text.data + text.size, true);
        if (size <= 0)
            return false;
        i += (size_t)size;
    }
    return true;
}

/* Overwrites each byte that is not UTF-8 with a question mark. */
static inline void utf8_mend(char *text, size_t size) {
    for (size_t i = 0; i < size;) {
        int sequence = (unsigned char)text[i] < 0x80 ? 1 : utf8_sequence(text + i, text + size, false);
        if (sequence > 0)
            i += (size_t)sequence;
        else
            text[i++] = '?';
    }
}
