/* Strings, stored as WTF-8 and indexed in UTF-16 units. */
#include "runtime/text.h"

#include <stdio.h>
#include <unicode/utf8.h>

enum {
    SHORT_TEXT = 256
};

Value string_value(const char *text, size_t length) {
    unsigned char bits = 0;

    for (size_t i = 0; i < length; i++)
        bits |= (unsigned char)text[i];
    return (Value){.type = T_STRING, .ascii = bits < 0x80, .length = (uint32_t)length, .text = text};
}

Value string_from_host(Runtime *rt, RxText text) {
    check_host(rt);
    return string_value(text.data, text.size);
}

uint32_t next_code_point(Value string, uint32_t *offset) {
    const uint8_t *bytes = (const uint8_t *)string.text;
    UChar32 code_point;

    U8_NEXT_UNSAFE(bytes, *offset, code_point);
    return (uint32_t)code_point;
}

static uint32_t units_of(char byte) {
    unsigned char bits = (unsigned char)byte;

    return (uint32_t)((bits & 0xC0) != 0x80) + (bits >= 0xF0);
}

static bool is_on(const TextCursor *cursor, Value string) {
    return cursor->text == string.text && cursor->length == string.length;
}

static TextCursor *cursor_on(Runtime *rt, Value string) {
    TextCursor *cursor = &rt->run.cursors[string.length > SHORT_TEXT];

    if (string.length > SHORT_TEXT && !is_on(cursor, string)) {
        TextCursor other = cursor[1];
        cursor[1] = *cursor;
        *cursor = other;
    }
    if (!is_on(cursor, string)) {
        spend(rt, string.length / BYTES_PER_STEP);
        *cursor = (TextCursor){.text = string.text, .length = string.length};
        for (uint32_t i = 0; i < string.length; i++)
            cursor->units += units_of(string.text[i]);
    }
    return cursor;
}

int32_t string_length(Runtime *rt, Value string) {
    return (int32_t)(string.ascii ? string.length : cursor_on(rt, string)->units);
}

/* Moves to the start of the code point that holds this unit. */
static const TextCursor *seek_unit(Runtime *rt, Value string, uint32_t unit) {
    TextCursor *cursor = cursor_on(rt, string);

    spend(rt, (unit > cursor->unit ? unit - cursor->unit : cursor->unit - unit) / BYTES_PER_STEP);
    while (cursor->unit > unit)
        cursor->unit -= units_of(string.text[--cursor->offset]);
    while (cursor->offset < string.length && cursor->unit + units_of(string.text[cursor->offset]) <= unit)
        cursor->unit += units_of(string.text[cursor->offset++]);
    return cursor;
}

uint32_t string_offset(Runtime *rt, Value string, int32_t index) {
    return string.ascii ? (uint32_t)index : seek_unit(rt, string, (uint32_t)index)->offset;
}

int32_t string_index(Runtime *rt, Value string, size_t offset) {
    if (string.ascii)
        return (int32_t)offset;

    TextCursor *cursor = cursor_on(rt, string);
    spend(rt, (offset > cursor->offset ? offset - cursor->offset : cursor->offset - offset) / BYTES_PER_STEP);
    while (cursor->offset > offset)
        cursor->unit -= units_of(string.text[--cursor->offset]);
    while (cursor->offset < offset)
        cursor->unit += units_of(string.text[cursor->offset++]);
    return (int32_t)cursor->unit;
}

uint16_t string_unit(Runtime *rt, Value string, int64_t index) {
    if (index < 0 || index >= string_length(rt, string))
        throw_error(rt, T_STRING_INDEX_ERROR, "Index %ld out of bounds for length %d", (long)index,
                    string_length(rt, string));
    if (string.ascii)
        return (uint8_t)string.text[index];

    const TextCursor *cursor = seek_unit(rt, string, (uint32_t)index);
    uint32_t offset = cursor->offset;
    uint32_t code_point = next_code_point(string, &offset);
    if (code_point < 0x10000)
        return (uint16_t)code_point;
    return cursor->unit == index ? U16_LEAD(code_point) : U16_TRAIL(code_point);
}

Value string_slice(Runtime *rt, Value string, int64_t from, int64_t to) {
    if (from < 0 || from > to || to > string_length(rt, string))
        throw_error(rt, T_STRING_INDEX_ERROR, "Range [%ld, %ld) out of bounds for length %d", (long)from,
                    (long)to, string_length(rt, string));
    if (string.ascii || from == to)
        return string_bytes(string, from == to ? 0 : (size_t)from, from == to ? 0 : (size_t)to);

    TextCursor start = *seek_unit(rt, string, (uint32_t)from);
    TextCursor end = *seek_unit(rt, string, (uint32_t)to);
    if (start.unit == from && end.unit == to)
        return string_bytes(string, start.offset, end.offset);

    Builder cut = {0};
    if (start.unit != from) {
        builder_add_code_point(rt, &cut, string_unit(rt, string, from));
        start.offset += 4;
    }
    builder_add(rt, &cut, string_bytes(string, start.offset, end.offset));
    if (end.unit != to)
        builder_add_code_point(rt, &cut, string_unit(rt, string, to - 1));
    return builder_string(&cut);
}

/* 0 unless a lone surrogate can start at this byte. */
static uint32_t half_at(Value string, uint32_t offset) {
    return (uint8_t)string.text[offset] == 0xED ? next_code_point(string, &offset) : 0;
}

static bool starts_with_half(Value string) {
    return !string.ascii && string.length >= 3 && U16_IS_TRAIL(half_at(string, 0));
}

static bool ends_with_half(Value string) {
    return !string.ascii && string.length >= 3 && U16_IS_LEAD(half_at(string, string.length - 3));
}

/* The slow search, for a part that may match half of a pair, and for searching backwards. */
static int32_t find_by_units(Runtime *rt, Value string, Value part, int64_t from, int step) {
    int32_t size = string_length(rt, part);

    for (; from >= 0 && from + size <= string_length(rt, string); from += step) {
        spend(rt, 1 + part.length / BYTES_PER_STEP);
        if (string_equals(string_slice(rt, string, from, from + size), part))
            return (int32_t)from;
    }
    return -1;
}

int32_t string_find(Runtime *rt, Value string, Value part, int64_t from) {
    int32_t length = string_length(rt, string);

    from = from < 0 ? 0 : from > length ? length : from;
    if (part.length == 0 || starts_with_half(part) || ends_with_half(part))
        return find_by_units(rt, string, part, from, 1);

    uint32_t offset = string_offset(rt, string, (int32_t)from);
    if (string_index(rt, string, offset) != from)
        offset += 4;
    const char *found = memmem(string.text + offset, string.length - offset, part.text, part.length);
    spend(rt, ((found ? (size_t)(found - string.text) : string.length) - offset) / BYTES_PER_STEP);
    return found ? string_index(rt, string, (size_t)(found - string.text)) : -1;
}

int32_t string_find_last(Runtime *rt, Value string, Value part, int64_t from) {
    int64_t last = (int64_t)string_length(rt, string) - string_length(rt, part);

    return find_by_units(rt, string, part, from < last ? from : last, -1);
}

int32_t string_compare(Runtime *rt, Value a, Value b) {
    uint32_t shorter = a.length < b.length ? a.length : b.length;
    uint32_t same = 0;

    while (same < shorter && a.text[same] == b.text[same])
        same++;
    spend(rt, same / BYTES_PER_STEP);
    while (same > 0 && same < shorter && units_of(a.text[same]) == 0)
        same--;
    for (int32_t i = string_index(rt, a, same); i < string_length(rt, a) && i < string_length(rt, b); i++) {
        int32_t difference = string_unit(rt, a, i) - string_unit(rt, b, i);
        if (difference)
            return difference;
    }
    return string_length(rt, a) - string_length(rt, b);
}

int32_t string_hash(Runtime *rt, Value string) {
    uint32_t hash = 0;

    spend(rt, string.length / BYTES_PER_STEP);
    for (uint32_t offset = 0; offset < string.length;) {
        uint32_t code_point =
            string.ascii ? (uint8_t)string.text[offset++] : next_code_point(string, &offset);
        if (code_point >= 0x10000)
            hash = (hash * 31 + U16_LEAD(code_point)) * 31 + U16_TRAIL(code_point);
        else
            hash = hash * 31 + code_point;
    }
    return (int32_t)hash;
}

/* Two tails let `all += a + b` in a loop take linear memory: short strings use one, long ones the other. */
Value string_concat(Runtime *rt, Value a, Value b) {
    TextTail *tail = &rt->run.tails[a.length > SHORT_TEXT];
    Builder joined = {0};

    if (a.text == tail->start && a.length == tail->length) {
        joined = (Builder){tail->start, tail->length, tail->capacity, !a.ascii};
    } else {
        joined.text = reserve(rt, NULL, &joined.capacity, (size_t)a.length + b.length + 24, 1);
        builder_add(rt, &joined, a);
    }
    builder_add(rt, &joined, b);
    *tail = (TextTail){joined.text, joined.length, joined.capacity};
    return builder_string(&joined);
}

static Value encode_code_point(uint32_t code_point, char bytes[U8_MAX_LENGTH]) {
    size_t length = 0;

    U8_APPEND_UNSAFE(bytes, length, code_point);
    return string_value(bytes, length);
}

Value string_of_code_point(Runtime *rt, uint32_t code_point) {
    return encode_code_point(code_point, allocate(rt, U8_MAX_LENGTH));
}

RxText string_encode(Runtime *rt, Value string) {
    Builder bytes = {0};

    spend(rt, string.length / BYTES_PER_STEP);
    if (!memchr(string.text, 0xED, string.length))
        return string_to_host(string);
    for (uint32_t offset = 0; offset < string.length;) {
        uint32_t code_point = next_code_point(string, &offset);
        builder_add_code_point(rt, &bytes, U_IS_SURROGATE(code_point) ? '?' : code_point);
    }
    return string_to_host(builder_string(&bytes));
}

Value string_decode(Runtime *rt, RxText bytes) {
    const uint8_t *data = (const uint8_t *)bytes.data;
    Builder text = {0};

    for (int32_t offset = 0; offset < (int32_t)bytes.size;) {
        UChar32 code_point;
        U8_NEXT_OR_FFFD(data, offset, (int32_t)bytes.size, code_point);
        builder_add_code_point(rt, &text, (uint32_t)code_point);
    }
    return builder_string(&text);
}

static char *builder_extend(Runtime *rt, Builder *builder, size_t length) {
    builder->text = reserve(rt, builder->text, &builder->capacity, builder->length + length, 1);
    builder->length += (uint32_t)length;
    return builder->text + builder->length - length;
}

/* Rewrites the last three bytes, so it moves to a new buffer. */
static void join_halves(Runtime *rt, Builder *builder, Value string) {
    Value before = builder_string(builder);
    uint32_t high = before.length - 3;
    uint32_t low = 0;

    *builder = (Builder){0};
    builder_add(rt, builder, string_bytes(before, 0, high));
    builder_add_code_point(
        rt, builder, U16_GET_SUPPLEMENTARY(next_code_point(before, &high), next_code_point(string, &low)));
    builder_add(rt, builder, string_bytes(string, low, string.length));
}

void builder_add(Runtime *rt, Builder *builder, Value string) {
    if (starts_with_half(string) && ends_with_half(builder_string(builder))) {
        join_halves(rt, builder, string);
        return;
    }
    memcpy(builder_extend(rt, builder, string.length), string.text, string.length);
    builder->wide |= !string.ascii;
}

void builder_add_text(Runtime *rt, Builder *builder, const char *text) {
    builder_add(rt, builder, string_of(text));
}

void builder_add_code_point(Runtime *rt, Builder *builder, uint32_t code_point) {
    char bytes[U8_MAX_LENGTH];

    builder_add(rt, builder, encode_code_point(code_point, bytes));
}

void builder_repeat(Runtime *rt, Builder *builder, char c, int64_t count) {
    if (count > 0)
        memset(builder_extend(rt, builder, (size_t)count), c, (size_t)count);
}

void builder_vprintf(Runtime *rt, Builder *builder, const char *format, va_list arguments) {
    va_list again;

    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = builder_extend(rt, builder, length + 1);
    (void)vsnprintf(text, length + 1, format, arguments);
    builder->length--;
    builder->wide |= !string_value(text, length).ascii;
}

void builder_printf(Runtime *rt, Builder *builder, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    builder_vprintf(rt, builder, format, arguments);
    va_end(arguments);
}

Value builder_string(const Builder *builder) {
    return (Value){.type = T_STRING,
                   .ascii = !builder->wide,
                   .length = builder->length,
                   .text = builder->text ? builder->text : ""};
}
