#include "document/emit.h"

#include "document/plain.h"
#include "document/utf8.h"

static void emit_ascii_escape(Buffer *buffer, char byte) {
    static const char letters[] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    char escape[] = {'\\', letters[(unsigned char)byte]};
    if (escape[1])
        buffer_append(buffer, (Slice){escape, sizeof escape});
    else
        buffer_printf(buffer, "\\u%04x", (unsigned)byte);
}

/* Writes one character that is not plain, and returns how many bytes it took. */
static size_t emit_unusual(Buffer *buffer, const char *at, const char *end) {
    const unsigned char *bytes = (const unsigned char *)at;
    if (bytes[0] < 0x80) {
        emit_ascii_escape(buffer, *at);
        return 1;
    }
    int size = utf8_sequence(at, end, true);
    if (size <= 0) {
        buffer_append(buffer, SLICE("\xEF\xBF\xBD"));
        return 1;
    }
    if (bytes[0] == 0xED && bytes[1] >= 0xA0)
        buffer_printf(buffer, "\\u%04x", 0xD000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU));
    else
        buffer_append(buffer, (Slice){at, (size_t)size});
    return (size_t)size;
}

void emit_string(Buffer *buffer, Slice text) {
    buffer_append_char(buffer, '"');
    for (size_t done = 0; done < text.size;) {
        const char *at = text.data + done;
        const char *end = text.data + text.size;
        size_t plain = (size_t)(plain_skip_portable(at, end) - at);
        buffer_append(buffer, (Slice){at, plain});
        done += plain;
        if (done < text.size)
            done += emit_unusual(buffer, at + plain, end);
    }
    buffer_append_char(buffer, '"');
}

Slice emit_integer_into(char room[static INTEGER_TEXT_SIZE], int64_t integer) {
    char *end = room + INTEGER_TEXT_SIZE;
    char *at = end;
    uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        *--at = (char)('0' + magnitude % 10);
    while ((magnitude /= 10) > 0);
    if (integer < 0)
        *--at = '-';
    return (Slice){at, (size_t)(end - at)};
}

void emit_integer(Buffer *buffer, int64_t integer) {
    char room[INTEGER_TEXT_SIZE];
    buffer_append(buffer, emit_integer_into(room, integer));
}

/* Valid JSON has raw line breaks only between tokens, so strings need no attention. */
static size_t copy_one_line(char *out, Slice json) {
    size_t size = 0;
    for (size_t i = 0; i < json.size; i++) {
        out[size] = json.data[i];
        size += json.data[i] != '\n' && json.data[i] != '\r';
    }
    return size;
}

static bool has_line_breaks(Slice json) {
    return json.size > 0 && (memchr(json.data, '\n', json.size) || memchr(json.data, '\r', json.size));
}

void emit_one_line(Buffer *buffer, Slice json) {
    if (has_line_breaks(json)) {
        char *room = buffer_reserve(buffer, json.size);
        buffer->size += copy_one_line(room, json);
    } else
        buffer_append(buffer, json);
}

Slice json_on_one_line(Slice json, Arena *arena) {
    if (!has_line_breaks(json))
        return json;
    char *line = arena_alloc(arena, json.size);
    return (Slice){line, copy_one_line(line, json)};
}
