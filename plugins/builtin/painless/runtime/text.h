/* Strings. They are stored as WTF-8, as the host hands them over, and indexed in UTF-16 units, as Java does.
 * A surrogate pair is always stored joined, so equal strings have equal bytes. */
#pragma once

#include <unicode/utf16.h>

#include "runtime/runtime.h"

/* The arguments for a "%.*s". */
#define TEXT_ARGS(string) (int)(string).length, (string).text

/* These borrow the bytes. */
Value string_value(const char *text, size_t length);

static inline Value string_of(const char *text) {
    return string_value(text, strlen(text));
}

static inline RxText string_to_host(Value string) {
    return rx_text_at(string.text, string.length);
}

/* Takes what a host function returned, and refuses if it failed. */
Value string_from_host(Runtime *rt, RxText text);

static inline bool string_equals(Value a, Value b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static inline bool string_is(Value string, const char *text) {
    return string.length == strlen(text) && memcmp(string.text, text, string.length) == 0;
}

/* The part between two byte offsets. */
static inline Value string_bytes(Value string, size_t from, size_t to) {
    string.text += from;
    string.length = (uint32_t)(to - from);
    return string.ascii ? string : string_value(string.text, string.length);
}

/* Reads the code point at *offset and moves past it. */
uint32_t next_code_point(Value string, uint32_t *offset);

/* These count in UTF-16 units. They throw if an index is out of range. */
int32_t string_length(Runtime *rt, Value string);
uint16_t string_unit(Runtime *rt, Value string, int64_t index);
Value string_slice(Runtime *rt, Value string, int64_t from, int64_t to);

/* The byte offset of a unit; of the second half of a pair, the offset of the pair. And the reverse. */
uint32_t string_offset(Runtime *rt, Value string, int32_t index);
int32_t string_index(Runtime *rt, Value string, size_t offset);

/* These give -1 if there is none. `from` may be out of range. */
int32_t string_find(Runtime *rt, Value string, Value part, int64_t from);
int32_t string_find_last(Runtime *rt, Value string, Value part, int64_t from);

int32_t string_compare(Runtime *rt, Value a, Value b);
int32_t string_hash(Runtime *rt, Value string);
Value string_concat(Runtime *rt, Value a, Value b);
Value string_of_code_point(Runtime *rt, uint32_t code_point);

/* String.getBytes in UTF-8, where a lone surrogate is a '?', and the reverse, where a fault is U+FFFD. */
RxText string_encode(Runtime *rt, Value string);
Value string_decode(Runtime *rt, RxText bytes);

/* Appending leaves the bytes of strings that were taken from it earlier as they are. */
typedef struct Builder {
    char *text;
    uint32_t length;
    uint32_t capacity;
    bool wide; /* it holds more than ASCII */
} Builder;

void builder_add(Runtime *rt, Builder *builder, Value string);
void builder_add_text(Runtime *rt, Builder *builder, const char *text);
void builder_add_code_point(Runtime *rt, Builder *builder, uint32_t code_point);
void builder_repeat(Runtime *rt, Builder *builder, char c, int64_t count);
void builder_printf(Runtime *rt, Builder *builder, const char *format, ...) RX_PRINTF(3, 4);
void builder_vprintf(Runtime *rt, Builder *builder, const char *format, va_list arguments) RX_PRINTF(3, 0);
Value builder_string(const Builder *builder);
