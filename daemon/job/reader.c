#include "job/reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/match.h"
#include "base/memory.h"
#include "base/plain_text.h"
#include "job/relaxed.h"

/* Far above any real list of indices, fields, transforms or clusters. */
#define MOST_ITEMS 100000

void reader_done(Reader *reader) {
    json_decref(reader->lines);
}

unsigned reader_line(Reader *reader, Slice raw) {
    size_t offset = (uintptr_t)raw.data - (uintptr_t)reader->text.data;
    if (offset >= reader->text.size)
        return reader->outside_line;
    if (offset < reader->counted)
        return relaxed_line(reader->text.data, raw.data);
    reader->breaks += relaxed_line(reader->text.data + reader->counted, raw.data) - 1;
    reader->counted = offset;
    return reader->breaks + 1;
}

unsigned reader_given(const Reader *reader, const char *path) {
    return (unsigned)json_integer_value(json_object_get(reader->lines, path));
}

_printf_(4, 0) static int fail(Reader *reader, unsigned line, const char *path, const char *format,
                               va_list arguments) {
    char cause[sizeof reader->error->message];
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    return error_set(reader->error, -EINVAL, "%s%s: %s %s", reader->subject,
                     line > 0 ? arena_printf(reader->arena, ", line %u", line) : "",
                     relaxed_quote(slice_of(path), reader->arena), cause);
}

int reader_fail(Reader *reader, Slice raw, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int r = fail(reader, reader_line(reader, raw), reader->path, format, arguments);
    va_end(arguments);
    return r;
}

int reader_fail_at(Reader *reader, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int r = fail(reader, reader_given(reader, path), path, format, arguments);
    va_end(arguments);
    return r;
}

/* Returns the path to go back to. */
static const char *enter(Reader *reader, Slice name, Slice raw) {
    const char *outer = reader->path;
    reader->path =
        arena_printf(reader->arena, "%s%s%.*s", outer ? outer : "", outer ? "." : "", SLICE_ARGS(name));
    if (!reader->lines)
        reader->lines = json_object();
    json_object_set_new_nocheck(reader->lines, reader->path, json_integer(reader_line(reader, raw)));
    return outer;
}

typedef struct Suggestion {
    size_t distance;
    const char *parent;
    const char *name;
} Suggestion;

static void suggest(const Key *keys, const char *parent, Slice name, Suggestion *best) {
    for (const Key *key = keys; key->name; key++) {
        size_t distance = match_distance(slice_of(key->name), name);
        if (key->read != read_refused && distance < best->distance && (!parent || distance == 0))
            *best = (Suggestion){distance, parent, key->name};
    }
}

static int fail_unknown(Reader *reader, const Key *keys, Slice name, Slice raw) {
    Suggestion best = {.distance = SIZE_MAX};
    suggest(keys, NULL, name, &best);
    /* The right name may be one level too high. */
    for (const Key *key = keys; key->name; key++)
        if (key->members)
            suggest(key->members, key->name, name, &best);

    if (!best.name)
        return reader_fail(reader, raw, "is an unknown key");
    if (best.parent)
        return reader_fail(reader, raw, "is an unknown key; \"%s\" belongs in \"%s\"", best.name,
                           best.parent);
    return reader_fail(reader, raw, "is an unknown key; the nearest is \"%s\"", best.name);
}

int reader_member(Reader *reader, const Key *keys, Slice name, Slice raw, void *object) {
    const Key *key = keys;
    while (key->name && !slice_equal(slice_of(key->name), name))
        key++;

    const char *outer = enter(reader, name, raw);
    int r = key->name ? key->read(reader, key, raw, (char *)object + key->offset)
                      : fail_unknown(reader, keys, name, raw);
    reader->path = outer;
    return r;
}

static int expect_object(Reader *reader, Slice raw) {
    return raw.data[0] == '{' ? 0 : reader_fail(reader, raw, "must be an object");
}

static int check_count(Reader *reader, Slice raw, size_t count) {
    return count <= MOST_ITEMS ? 0 : reader_fail(reader, raw, "has more than %d entries", MOST_ITEMS);
}

int read_object(Reader *reader, const Key *key, Slice raw, void *field) {
    int r = expect_object(reader, raw);
    Scanner scanner = scanner_of(raw, reader->arena);
    Slice name;
    Slice value;
    scan_object(&scanner);
    while (r == 0 && scan_member(&scanner, &name) > 0 && scan_value(&scanner, &value) >= 0)
        r = reader_member(reader, key->members, name, value, field);
    return r;
}

/* Such a text can go into a header, a path and a message. */
static bool is_printable(Slice text) {
    for (size_t i = 0; i < text.size; i++)
        if (iscntrl((unsigned char)text.data[i]))
            return false;
    json_auto_t *valid = json_stringn(text.data, text.size);
    return valid != NULL;
}

int reader_each_member(Reader *reader, Slice raw, MemberVisit *visit, void *context) {
    int r = expect_object(reader, raw);
    if (r == 0)
        r = check_count(reader, raw, reader_count(raw));
    Scanner scanner = scanner_of(raw, reader->arena);
    Slice name;
    Slice value;
    scan_object(&scanner);
    while (r == 0 && scan_member(&scanner, &name) > 0 && scan_value(&scanner, &value) >= 0) {
        const char *outer = enter(reader, name, value);
        r = name.size > 0 && is_printable(name)
                ? visit(reader, arena_copy(reader->arena, name).data, value, context)
                : reader_fail(reader, value, "is no usable name");
        reader->path = outer;
    }
    return r;
}

int reader_each_element(Reader *reader, Slice raw, ElementVisit *visit, void *context) {
    if (raw.data[0] != '[')
        return visit(reader, raw, context);

    int r = check_count(reader, raw, reader_count(raw));
    Scanner scanner = scanner_of(raw, reader->arena);
    Slice value;
    scan_array(&scanner);
    while (r == 0 && scan_element(&scanner) > 0 && scan_value(&scanner, &value) >= 0)
        r = visit(reader, value, context);
    return r;
}

size_t reader_count(Slice raw) {
    bool is_object = raw.data[0] == '{';
    if (!is_object && raw.data[0] != '[')
        return 1;

    _cleanup_(arena_done) Arena arena = {0};
    Scanner scanner = scanner_of(raw, &arena);
    Slice name;
    size_t count = 0;
    (is_object ? scan_object : scan_array)(&scanner);
    for (; (is_object ? scan_member(&scanner, &name) : scan_element(&scanner)) > 0; count++)
        scan_value(&scanner, NULL);
    return count;
}

Slice reader_find(Slice object, Slice wanted, Arena *arena) {
    Scanner scanner = scanner_of(object, arena);
    Slice name;
    Slice value;
    scan_object(&scanner);
    while (scan_member(&scanner, &name) > 0 && scan_value(&scanner, &value) >= 0)
        if (slice_equal(name, wanted))
            return value;
    return (Slice){0};
}

void reader_append_compact(Buffer *buffer, Slice raw) {
    Scanner scanner = scanner_of(raw, NULL);
    for (char byte = scan_peek(&scanner); byte != 0; byte = scan_peek(&scanner)) {
        Slice token = {scanner.at, 1};
        if (byte == '"')
            scan_value(&scanner, &token);
        else
            scanner.at++;
        buffer_append(buffer, token);
    }
}

const char *reader_compact(Reader *reader, Slice raw) {
    _cleanup_(buffer_done) Buffer compact = {0};
    reader_append_compact(&compact, raw);
    return arena_copy(reader->arena, buffer_slice(&compact)).data;
}

int read_raw(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    *(const char **)field = reader_compact(reader, raw);
    return expect_object(reader, raw);
}

int reader_scalar(Reader *reader, Slice raw, const char **ret_text) {
    *ret_text = "";
    Slice text = raw.data[0] == '"' ? scan_decode(raw, reader->arena) : raw;
    if (raw.data[0] == '"' && reader->expand && reader->expand(reader, raw, &text) < 0)
        return -EINVAL;
    if (memchr(text.data, '\0', text.size))
        return reader_fail(reader, raw, "must not hold a NUL character");
    *ret_text = arena_copy(reader->arena, text).data;
    return 0;
}

int read_string(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    int r = reader_scalar(reader, raw, field);
    return r == 0 && raw.data[0] != '"' ? reader_fail(reader, raw, "must be a string") : r;
}

int reader_check_text(Reader *reader, Slice raw, Slice text) {
    if (text.size == 0)
        return reader_fail(reader, raw, "must not be empty");
    if (!is_printable(text))
        return reader_fail(reader, raw, "must be UTF-8 without line breaks or other control characters");
    return 0;
}

int read_text(Reader *reader, const Key *key, Slice raw, void *field) {
    int r = read_string(reader, key, raw, field);
    return r < 0 ? r : reader_check_text(reader, raw, slice_of(*(const char **)field));
}

typedef struct TextGatherer {
    bool commas_separate;
    const char **items;
    size_t count;
    size_t capacity;
} TextGatherer;

static int gather_text(Reader *reader, Slice raw, void *context) {
    TextGatherer *gatherer = context;
    const char *text = NULL;
    int r = read_text(reader, NULL, raw, &text);
    while (r == 0) {
        const char *end = strchrnul(text, gatherer->commas_separate ? ',' : '\0');
        Slice item = {text, (size_t)(end - text)};
        if (gatherer->commas_separate)
            item = text_trimmed(item);
        if (item.size == 0)
            return reader_fail(reader, raw, "holds an empty name");
        GROW(gatherer->items, gatherer->capacity, gatherer->count + 1);
        gatherer->items[gatherer->count++] = arena_copy(reader->arena, item).data;
        if (*end == '\0')
            break;
        text = end + 1;
        r = check_count(reader, raw, gatherer->count + 1);
    }
    return r;
}

static int gather_texts(Reader *reader, Slice raw, bool commas_separate, TextList *list) {
    TextGatherer gatherer = {.commas_separate = commas_separate};
    int r = reader_each_element(reader, raw, gather_text, &gatherer);
    *list = (TextList){arena_alloc(reader->arena, gatherer.count * sizeof *list->items), gatherer.count};
    for (size_t i = 0; i < gatherer.count; i++)
        list->items[i] = gatherer.items[i];
    free(gatherer.items);
    return r;
}

int read_texts(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    return gather_texts(reader, raw, false, field);
}

int read_names(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    return gather_texts(reader, raw, true, field);
}

int read_word(Reader *reader, const Key *key, Slice raw, void *field) {
    const char *text;
    if (reader_scalar(reader, raw, &text) < 0)
        return -EINVAL;

    _cleanup_(buffer_done) Buffer choices = {0};
    for (unsigned i = 0; key->words[i]; i++) {
        if (key->words[i][0] == '\0')
            continue;
        if (strcmp(key->words[i], text) == 0) {
            *(unsigned *)field = i;
            return 0;
        }
        const char *separator = key->words[i + 1] ? ", " : " or ";
        buffer_printf(&choices, "%s\"%s\"", choices.size > 0 ? separator : "", key->words[i]);
    }
    return reader_fail(reader, raw, "must be %s", buffer_string(&choices));
}

int read_boolean(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)key;
    const char *text;
    if (reader_scalar(reader, raw, &text) < 0)
        return -EINVAL;
    if (strcmp(text, "true") != 0 && strcmp(text, "false") != 0)
        return reader_fail(reader, raw, "must be true or false");
    *(bool *)field = text[0] == 't';
    return 0;
}

int read_integer(Reader *reader, const Key *key, Slice raw, void *field) {
    const char *text;
    if (reader_scalar(reader, raw, &text) < 0)
        return -EINVAL;

    /* Some programs write every number as 3.0. */
    Slice digits = slice_of(text);
    const char *point = strchr(text, '.');
    if (raw.data[0] != '"' && point && point[1 + strspn(point + 1, "0")] == '\0')
        digits.size = (size_t)(point - text);

    int64_t integer;
    if (scan_parse_integer(digits, &integer) && integer >= key->min &&
        (key->max == 0 || integer <= key->max)) {
        *(int64_t *)field = integer;
        return 0;
    }
    if (key->max == 0)
        return reader_fail(reader, raw, "must be a whole number, at least %" PRId64, key->min);
    return reader_fail(reader, raw, "must be a whole number from %" PRId64 " to %" PRId64, key->min,
                       key->max);
}

int read_duration(Reader *reader, const Key *key, Slice raw, void *field) {
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"ms", 1}, {"s", SECOND_MS}, {"m", MINUTE_MS}, {"h", 60 * MINUTE_MS}, {"d", DAY_MS}};
    const int64_t longest_days = 36500;

    const char *text;
    if (reader_scalar(reader, raw, &text) < 0)
        return -EINVAL;
    Slice digits = {text, strspn(text, DIGITS)};
    int64_t count = 0;
    for (size_t i = 0; i < ELEMENTSOF(units); i++) {
        if (strcmp(text + digits.size, units[i].name) != 0 || !scan_parse_integer(digits, &count))
            continue;
        if (count > longest_days * DAY_MS / units[i].milliseconds)
            return reader_fail(reader, raw, "must be at most %" PRId64 "d", longest_days);
        if (count * units[i].milliseconds < key->min)
            return reader_fail(reader, raw, "must be at least %" PRId64 "ms", key->min);
        *(int64_t *)field = count * units[i].milliseconds;
        return 0;
    }
    return reader_fail(reader, raw, "must be a whole number with a unit (ms, s, m, h or d), such as \"30s\"");
}

int read_ignored(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)reader, (void)key, (void)raw, (void)field;
    return 0;
}

int read_refused(Reader *reader, const Key *key, Slice raw, void *field) {
    (void)field;
    reader_fail(reader, raw, "is not supported");
    return error_hint(reader->error, "%s", key->advice);
}
