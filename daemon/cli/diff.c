#include "cli/diff.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "document/emit.h"
#include "document/scan.h"

#define VALUE_WIDTH 100
#define LEAD_IN 20 /* bytes of a long value to show before its first difference */
#define LINES_SHOWN 40
#define PATH_LIMIT 200 /* what lies deeper is shown as one value */

static void flatten(Slice value, Buffer *path, Arena *arena, json_t *fields);

static bool flatten_object(Slice object, Buffer *path, Arena *arena, json_t *fields) {
    Scanner scanner = scanner_of(object, arena);
    size_t parent = path->size;
    bool any = false;
    scan_object(&scanner);
    for (Slice key, member; scan_member(&scanner, &key) > 0 && scan_value(&scanner, &member) >= 0;
         any = true) {
        if (parent > 0)
            buffer_append_char(path, '.');
        if (key.size == 0 || memchr(key.data, '.', key.size))
            emit_string(path, key); /* {"a.b": 1} is not {"a": {"b": 1}} */
        else
            buffer_append(path, key);
        flatten(member, path, arena, fields);
        path->size = parent;
    }
    return any;
}

/* An array of plain values reads better whole. */
static bool flatten_array(Slice array, Buffer *path, Arena *arena, json_t *fields) {
    Scanner scanner = scanner_of(array, arena);
    size_t parent = path->size;
    size_t i = 0;
    scan_array(&scanner);
    for (Slice element; scan_element(&scanner) > 0 && scan_value(&scanner, &element) >= 0; i++) {
        if (i == 0 && element.data[0] != '{')
            return false;
        buffer_printf(path, "[%zu]", i);
        flatten(element, path, arena, fields);
        path->size = parent;
    }
    return i > 0;
}

/* Adds each innermost value to `fields` under its path, both as printable text. */
static void flatten(Slice value, Buffer *path, Arena *arena, json_t *fields) {
    Scanner scanner = scanner_of(value, arena);
    char kind = scan_peek(&scanner);
    if (path->size < PATH_LIMIT && ((kind == '{' && flatten_object(value, path, arena, fields)) ||
                                    (kind == '[' && flatten_array(value, path, arena, fields))))
        return;
    if (path->size == 0)
        return;
    _cleanup_(buffer_done) Buffer name = {0}, line = {0}, text = {0};
    buffer_append_printable(&name, buffer_slice(path));
    emit_one_line(&line, value);
    buffer_append_printable(&text, buffer_slice(&line));
    json_object_set_new(fields, buffer_string(&name), json_string(buffer_string(&text)));
}

static json_t *fields_of(Slice document) {
    _cleanup_(arena_done) Arena arena = {0};
    _cleanup_(buffer_done) Buffer path = {0};
    json_t *fields = json_object();
    if (document.data)
        flatten(document, &path, &arena, fields);
    return fields;
}

/* Where to begin showing two long values, so that their difference is in view. */
static size_t shown_from(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    size_t start = same + LEAD_IN > VALUE_WIDTH ? same - LEAD_IN : 0;
    while (start > 0 && (a[start] & 0xc0) == 0x80)
        start--;
    return start;
}

static void print_field(char sign, const char *path, const char *value, size_t start, size_t *lines) {
    if (++*lines > LINES_SHOWN)
        return;
    Slice rest = slice_of(value + start);
    Slice shown = text_fit(rest, VALUE_WIDTH);
    terminal_print(sign == '-'   ? STYLE_RED
                   : sign == '+' ? STYLE_GREEN
                                 : STYLE_PLAIN,
                   "  %c %s: %s%.*s%s\n", sign, path, start > 0 ? "..." : "", SLICE_ARGS(shown),
                   shown.size < rest.size ? "..." : "");
}

void diff_print(Slice before, Slice after) {
    json_auto_t *old_fields = fields_of(before);
    json_auto_t *new_fields = fields_of(after);
    _cleanup_(buffer_done) Buffer unchanged = {0};
    size_t lines = 0;

    const char *path;
    json_t *value;
    json_object_foreach (old_fields, path, value) {
        const json_t *now = json_object_get(new_fields, path);
        if (json_equal(value, now)) {
            buffer_printf(&unchanged, "%s%s", unchanged.size > 0 ? ", " : "", path);
            continue;
        }
        size_t start = shown_from(text_or_empty(value), text_or_empty(now));
        print_field('-', path, text_or_empty(value), start, &lines);
        if (now)
            print_field('+', path, text_or_empty(now), start, &lines);
    }
    json_object_foreach (new_fields, path, value)
        if (!json_object_get(old_fields, path))
            print_field(before.data ? '+' : ' ', path, text_or_empty(value), 0, &lines);

    if (lines > LINES_SHOWN)
        terminal_print(STYLE_DIM, "    and %zu more lines; --json has the whole documents\n",
                       lines - LINES_SHOWN);
    Slice shown = text_fit(buffer_slice(&unchanged), VALUE_WIDTH);
    if (shown.size > 0)
        terminal_print(STYLE_DIM, "    unchanged: %.*s%s\n", SLICE_ARGS(shown),
                       shown.size < unchanged.size ? "..." : "");
}
