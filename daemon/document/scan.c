#include "document/scan.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "document/plain.h"
#include "document/validate.h"

int scan_fail(Scanner *scanner, const char *cause) {
    if (scanner->status == 0) {
        scanner->status = -EBADMSG;
        scanner->cause = cause;
    }
    return scanner->status;
}

/* The next token is not the one that must come, or the text has ended. */
static int fail_expecting(Scanner *scanner, const char *cause) {
    if (scanner->status == 0)
        validate_fail(scanner, scanner->at, cause);
    return scanner->status < 0 ? scanner->status : -EBADMSG;
}

int scan_error(const Scanner *scanner, Error *error) {
    return error_set(error, scanner->status, "%s at byte %zu", scanner->cause, scan_offset(scanner) + 1);
}

char scan_peek(Scanner *scanner) {
    if (scanner->status < 0)
        return 0;
    for (; scanner->at < scanner->end; scanner->at++)
        if (*scanner->at > ' ' || !json_is_space(*scanner->at))
            return *scanner->at;
    return 0;
}

int scan_end(Scanner *scanner) {
    scan_peek(scanner);
    return scanner->at == scanner->end ? scanner->status : scan_fail(scanner, "more text follows the JSON");
}

static int read_value(Scanner *scanner, OutlineNotes *notes, Slice *ret_raw) {
    *ret_raw = (Slice){0};
    if (!scan_peek(scanner))
        return fail_expecting(scanner, "expected a value");
    const char *start = scanner->at;
    validate_value(scanner, notes);
    if (scanner->status < 0)
        return scanner->status;
    *ret_raw = (Slice){start, (size_t)(scanner->at - start)};
    return 0;
}

int scan_value(Scanner *scanner, Slice *ret_raw) {
    Slice unwanted;
    return read_value(scanner, NULL, ret_raw ? ret_raw : &unwanted);
}

static int step_in(Scanner *scanner, char bracket, const char *cause) {
    if (scan_peek(scanner) != bracket)
        return fail_expecting(scanner, cause);
    scanner->at++;
    scanner->opened = true;
    return 0;
}

static int step_on(Scanner *scanner, char closer, const char *cause) {
    char next = scan_peek(scanner);
    bool first = scanner->opened;
    scanner->opened = false;
    if (next == closer) {
        scanner->at++;
        return 0;
    }
    if (first && next)
        return 1;
    if (next != ',')
        return fail_expecting(scanner, cause);
    scanner->at++;
    return 1;
}

int scan_object(Scanner *scanner) {
    return step_in(scanner, '{', "expected an object");
}

int scan_array(Scanner *scanner) {
    return step_in(scanner, '[', "expected an array");
}

int scan_element(Scanner *scanner) {
    return step_on(scanner, ']', "expected ',' or ']'");
}

static int read_string(Scanner *scanner, const char *cause, Slice *ret_text) {
    if (scan_peek(scanner) != '"')
        return fail_expecting(scanner, cause);

    /* Keys and ids are short and plain, and not worth entering the validator for. */
    const char *text = scanner->at + 1;
    const char *stop = plain_skip_portable(text, scanner->end);
    if (stop < scanner->end && *stop == '"') {
        scanner->at = stop + 1;
        *ret_text = (Slice){text, (size_t)(stop - text)};
        return 0;
    }

    Slice raw;
    int r = read_value(scanner, NULL, &raw);
    if (r < 0)
        return r;
    *ret_text = scan_decode(raw, scanner->arena);
    return 0;
}

int scan_string(Scanner *scanner, Slice *ret_text) {
    return read_string(scanner, "expected a string", ret_text);
}

int scan_member(Scanner *scanner, Slice *ret_key) {
    int r = step_on(scanner, '}', "expected ',' or '}'");
    if (r <= 0)
        return r;
    r = read_string(scanner, "expected a key in double quotes", ret_key);
    if (r < 0)
        return r;
    if (scan_peek(scanner) != ':')
        return fail_expecting(scanner, "expected ':' after the key");
    scanner->at++;
    return 1;
}

bool scan_parse_integer(Slice text, int64_t *ret_integer) {
    bool negative = text.size > 0 && text.data[0] == '-';
    if (text.size == (size_t)negative)
        return false;
    int64_t integer = 0;
    for (size_t i = negative; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(integer, 10, &integer) ||
            __builtin_add_overflow(integer, negative ? -digit : digit, &integer))
            return false;
    }
    *ret_integer = integer;
    return true;
}

int scan_integer(Scanner *scanner, int64_t *ret_integer) {
    Slice raw;
    int r = read_value(scanner, NULL, &raw);
    if (r < 0 || scan_parse_integer(raw, ret_integer))
        return r;
    scanner->at = raw.data;
    return scan_fail(scanner, "expected a whole number of at most 64 bits");
}

int scan_boolean(Scanner *scanner, bool *ret_boolean) {
    char first = scan_peek(scanner);
    if (first != 't' && first != 'f')
        return fail_expecting(scanner, "expected true or false");
    *ret_boolean = first == 't';
    return scan_value(scanner, NULL);
}

static int read_outline(Scanner *scanner, Slice *ret_raw, const Outline **ret_outline) {
    OutlineMember usual[64];
    OutlineNotes notes = {.members = usual, .capacity = ELEMENTSOF(usual)};
    int r = read_value(scanner, &notes, ret_raw);
    if (r < 0)
        return r;
    if (ret_raw->size > UINT32_MAX)
        return scan_fail(scanner, "the object is larger than 4 GiB");

    Outline *outline = arena_alloc(scanner->arena, sizeof *outline + notes.count * sizeof usual[0]);
    outline->count = (uint32_t)notes.count;
    outline->line_breaks = scanner->line_breaks;
    outline->escaped_keys = notes.escaped_keys;
    memcpy(outline->members, notes.members, notes.count * sizeof usual[0]);
    *ret_outline = outline;
    return 0;
}

int scan_outline(Scanner *scanner, Slice *ret_raw, const Outline **ret_outline) {
    if (scan_peek(scanner) != '{')
        return fail_expecting(scanner, "expected an object");
    return read_outline(scanner, ret_raw, ret_outline);
}

const Outline *outline_of(Slice container, Arena *arena) {
    Scanner scanner = scanner_of(container, arena);
    const Outline *outline = NULL;
    read_outline(&scanner, &container, &outline);
    return outline;
}

static uint32_t read_code_unit(const char *digits) {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit * 16 + (uint32_t)(digits[i] <= '9' ? digits[i] - '0' : (digits[i] | 0x20) - 'a' + 10);
    return unit;
}

/* Reads the escape at *at, or the two that spell a surrogate pair. */
static uint32_t read_escape(const char **at) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *escape = *at;
    if (escape[1] != 'u') {
        *at += 2;
        return (uint32_t)meanings[strchr(letters, escape[1]) - letters];
    }

    *at += 6;
    uint32_t high = read_code_unit(escape + 2);
    if (!U16_IS_LEAD(high) || escape[6] != '\\' || escape[7] != 'u')
        return high;
    uint32_t low = read_code_unit(escape + 8);
    if (!U16_IS_TRAIL(low))
        return high;
    *at += 6;
    return U16_GET_SUPPLEMENTARY(high, low);
}

Slice scan_decode(Slice raw, Arena *arena) {
    const char *at = raw.data + 1;
    const char *end = raw.data + raw.size - 1;
    if (!memchr(at, '\\', raw.size - 2))
        return (Slice){at, raw.size - 2};

    char *text = arena_alloc(arena, raw.size);
    char *out = text;
    for (const char *escape; (escape = memchr(at, '\\', (size_t)(end - at)));) {
        out = mempcpy(out, at, (size_t)(escape - at));
        at = escape;
        uint32_t code_point = read_escape(&at);
        size_t size = 0;
        U8_APPEND_UNSAFE(out, size, code_point);
        out += size;
    }
    out = mempcpy(out, at, (size_t)(end - at));
    return (Slice){text, (size_t)(out - text)};
}
