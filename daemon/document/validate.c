/* Validates one JSON value in a single loop, compiled once for each way of skipping string contents.
 * Each step takes a position and returns the one after what it read, or NULL once it has failed. */
#include "document/validate.h"

#include "base/limits.h"
#include "document/plain.h"
#include "document/utf8.h"

#define _inlined_ __attribute__((always_inline)) inline

typedef const char *(*SkipPlain)(const char *at, const char *end);

const char *validate_fail(Scanner *scanner, const char *at, const char *cause) {
    bool truncated = at == scanner->end;
    scanner->at = at;
    scanner->status = truncated ? -ENODATA : -EBADMSG;
    scanner->cause = truncated ? "the JSON ends too early" : cause;
    return NULL;
}

/* Not isxdigit(), which costs a call for each digit. */
static _inlined_ bool is_hex_digit(char byte) {
    return ((unsigned)(byte - '0') < 10) | ((unsigned)((byte | 0x20) - 'a') < 6);
}

/* Text that an encoder has escaped is one after another. */
static const char *skip_escapes(Scanner *scanner, const char *at) {
    const char *end = scanner->end;
    scanner->escapes = true;
    for (; at < end && *at == '\\'; at++) {
        if (++at < end && *at == 'u') {
            for (int i = 0; i < 4; i++)
                if (++at == end || !is_hex_digit(*at))
                    return validate_fail(scanner, at, "a \\u escape needs four hexadecimal digits");
        } else if (at == end || *at == '\0' || !strchr("\"\\/bfnrt", *at)) {
            return validate_fail(scanner, at, "a string has an unknown escape");
        }
    }
    return at;
}

/* Whatever stopped the fast skip, other than the closing quote. */
static const char *skip_unusual(Scanner *scanner, const char *at) {
    const char *end = scanner->end;
    if (at < end && *at == '\\')
        return skip_escapes(scanner, at);
    if (at == end || (unsigned char)*at < ' ')
        return validate_fail(scanner, at, "a string has an unescaped line break or control character");
    do {
        int size = utf8_sequence(at, end, false);
        if (size <= 0)
            return validate_fail(scanner, size == UTF8_TRUNCATED ? end : at, "a string is not valid UTF-8");
        at += size;
    } while (at < end && (unsigned char)*at >= 0x80);
    return at;
}

static _inlined_ const char *skip_string(Scanner *scanner, const char *at, const char *end,
                                         SkipPlain skip_plain) {
    for (at++; at; at = skip_unusual(scanner, at)) {
        at = skip_plain(at, end);
        if (__builtin_expect(at < end && *at == '"', 1))
            return at + 1;
    }
    return NULL;
}

static _inlined_ bool is_digit_at(const char *at, const char *end) {
    return at < end && *at >= '0' && *at <= '9';
}

static _inlined_ const char *skip_digits(Scanner *scanner, const char *at, const char *end) {
    if (!is_digit_at(at, end))
        return validate_fail(scanner, at, "a number lacks a digit");
    while (is_digit_at(at, end))
        at++;
    return at;
}

static _inlined_ const char *skip_number(Scanner *scanner, const char *at, const char *end) {
    at += *at == '-';
    if (at < end && *at == '0' && is_digit_at(at + 1, end))
        return validate_fail(scanner, at, "a number has a leading zero");
    at = skip_digits(scanner, at, end);
    if (at && at < end && *at == '.')
        at = skip_digits(scanner, at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E')) {
        at++;
        at = skip_digits(scanner, at + (at < end && (*at == '+' || *at == '-')), end);
    }
    return at;
}

static const char *skip_word(Scanner *scanner, const char *at) {
    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : "null";
    for (const char *next = at;; next++, word++) {
        if (*word == '\0')
            return next;
        if (next == scanner->end || *next != *word)
            return validate_fail(scanner, next == scanner->end ? next : at, "expected a value");
    }
}

static _inlined_ const char *skip_scalar(Scanner *scanner, const char *at, const char *end,
                                         SkipPlain skip_plain) {
    if (*at == '"')
        return skip_string(scanner, at, end, skip_plain);
    if (*at == '-' || is_digit_at(at, end))
        return skip_number(scanner, at, end);
    return skip_word(scanner, at);
}

/* A token must follow, so the end of the text is a failure. */
static _inlined_ const char *skip_space(Scanner *scanner, const char *at, const char *end) {
    for (; __builtin_expect(at < end, 1); at++) {
        if (__builtin_expect(*at > ' ', 1) || !json_is_space(*at))
            return at;
        if (*at == '\n' || *at == '\r')
            scanner->line_breaks = true;
    }
    return validate_fail(scanner, at, NULL);
}

/* From a key's first byte to its value's. */
static _inlined_ const char *skip_key(Scanner *scanner, const char *at, const char *end, SkipPlain skip_plain,
                                      const char **ret_closing_quote) {
    if (*at != '"')
        return validate_fail(scanner, at, "expected a key in double quotes");
    scanner->escapes = false;
    if (!(at = skip_string(scanner, at, end, skip_plain)))
        return NULL;
    *ret_closing_quote = at - 1;
    if (!(at = skip_space(scanner, at, end)))
        return NULL;
    if (*at != ':')
        return validate_fail(scanner, at, "expected ':' after the key");
    return skip_space(scanner, at + 1, end);
}

static void grow_notes(OutlineNotes *notes, Arena *arena) {
    notes->capacity *= 2;
    OutlineMember *members = arena_alloc(arena, notes->capacity * sizeof *members);
    notes->members = memcpy(members, notes->members, notes->count * sizeof *members);
}

typedef struct Walk {
    const char *start;
    const char *end;
    OutlineNotes *notes;
    size_t depth;
    char *closers; /* the bracket that ends each open container */
} Walk;

/* From the first byte of a member or element to its value's. */
static _inlined_ const char *begin_member(Scanner *scanner, Walk *walk, const char *at,
                                          SkipPlain skip_plain) {
    const char *key = at;
    const char *key_end = at + 1;
    if (walk->closers[walk->depth - 1] == '}' &&
        !(at = skip_key(scanner, at, walk->end, skip_plain, &key_end)))
        return NULL;

    OutlineNotes *notes = walk->notes;
    if (walk->depth == 1 && notes) {
        if (notes->count == notes->capacity)
            grow_notes(notes, scanner->arena);
        notes->escaped_keys |= scanner->escapes;
        notes->members[notes->count++] = (OutlineMember){.key = (uint32_t)(key + 1 - walk->start),
                                                         .key_end = (uint32_t)(key_end - walk->start),
                                                         .value = (uint32_t)(at - walk->start)};
    }
    return at;
}

/* From past a value, through any closing brackets, to the next member or past the outermost bracket. */
static _inlined_ const char *end_value(Scanner *scanner, Walk *walk, const char *at) {
    for (; walk->depth > 0; walk->depth--, at++) {
        if (walk->depth == 1 && walk->notes)
            walk->notes->members[walk->notes->count - 1].value_end = (uint32_t)(at - walk->start);
        if (!(at = skip_space(scanner, at, walk->end)))
            return NULL;
        if (*at == ',')
            return skip_space(scanner, at + 1, walk->end);
        char closer = walk->closers[walk->depth - 1];
        if (*at != closer)
            return validate_fail(scanner, at, closer == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    return at;
}

/* From an opening bracket to the first member or, if there is none, as end_value. */
static _inlined_ const char *open_container(Scanner *scanner, Walk *walk, const char *at) {
    if (walk->depth == LIMIT_NESTING)
        return validate_fail(scanner, at,
                             "the JSON is nested more than " TEXT_OF(LIMIT_NESTING) " levels deep");
    char closer = *at == '{' ? '}' : ']';
    if (!(at = skip_space(scanner, at + 1, walk->end)))
        return NULL;
    if (*at == closer)
        return end_value(scanner, walk, at + 1);
    walk->closers[walk->depth++] = closer;
    return at;
}

static _inlined_ void validate(Scanner *scanner, OutlineNotes *notes, SkipPlain skip_plain) {
    char closers[LIMIT_NESTING];
    Walk walk = {.start = scanner->at, .end = scanner->end, .notes = notes, .closers = closers};
    const char *at = scanner->at;
    while (at) {
        if (*at == '{' || *at == '[')
            at = open_container(scanner, &walk, at);
        else if ((at = skip_scalar(scanner, at, walk.end, skip_plain)))
            at = end_value(scanner, &walk, at);
        if (!at)
            return;
        if (walk.depth == 0) {
            scanner->at = at;
            return;
        }
        at = begin_member(scanner, &walk, at, skip_plain);
    }
}

static void validate_portable(Scanner *scanner, OutlineNotes *notes) {
    validate(scanner, notes, plain_skip_portable);
}

static void (*chosen_path)(Scanner *scanner, OutlineNotes *notes) = validate_portable;

#ifdef __x86_64__
_avx2_ static void validate_avx2(Scanner *scanner, OutlineNotes *notes) {
    validate(scanner, notes, plain_skip_avx2);
}
#endif

bool scan_use_vectors(__attribute__((unused)) bool wanted) {
    chosen_path = validate_portable;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (wanted && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        chosen_path = validate_avx2;
#endif
    return chosen_path != validate_portable;
}

__attribute__((constructor)) static void choose_path(void) {
    scan_use_vectors(true);
}

void validate_value(Scanner *scanner, OutlineNotes *notes) {
    scanner->line_breaks = false;
    scanner->escapes = false;
    chosen_path(scanner, notes);
}
