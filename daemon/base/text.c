#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

typedef struct Character {
    wchar_t code;
    size_t size;
    int width; /* negative for what must not be shown as it is */
} Character;

static locale_t utf8_locale;

static void load_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static bool reorders_text(wchar_t code) {
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static Character character_at(Slice text, size_t offset) {
    unsigned char byte = (unsigned char)text.data[offset];
    if (byte < 0x80)
        return (Character){byte, 1, byte < ' ' || byte == 0x7f ? -1 : 1};

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    locale_t before = uselocale(utf8_locale);
    Character character = {0};
    character.size = mbrtowc(&character.code, text.data + offset, text.size - offset, &(mbstate_t){0});
    if (character.size > 4)
        character = (Character){byte, 1, -1};
    else
        character.width = reorders_text(character.code) ? -1 : wcwidth(character.code);
    uselocale(before);
    return character;
}

void buffer_append_printable(Buffer *buffer, Slice text) {
    for (size_t offset = 0; offset < text.size;) {
        Character character = character_at(text, offset);
        if (character.width >= 0)
            buffer_append(buffer, (Slice){text.data + offset, character.size});
        else
            buffer_printf(buffer, character.size == 1 ? "\\x%02x" : "\\u%04x", (unsigned)character.code);
        offset += character.size;
    }
}

json_t *json_printable(const char *text) {
    if (!text)
        return json_null();
    _cleanup_(buffer_done) Buffer printable = {0};
    buffer_append_printable(&printable, slice_of(text));
    return json_string(buffer_string(&printable));
}

static size_t measure(Slice text, size_t limit, size_t *ret_size) {
    size_t width = 0;
    for (*ret_size = 0; *ret_size < text.size;) {
        Character character = character_at(text, *ret_size);
        if (width + (size_t)MAX(character.width, 0) > limit)
            break;
        width += (size_t)MAX(character.width, 0);
        *ret_size += character.size;
    }
    return width;
}

size_t text_width(Slice text) {
    size_t size;
    return measure(text, SIZE_MAX, &size);
}

Slice text_fit(Slice text, size_t width) {
    size_t size;
    measure(text, width, &size);
    return (Slice){text.data, size};
}
