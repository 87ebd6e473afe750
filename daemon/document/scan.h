/* The JSON scanner. It validates strictly and builds nothing: values come back as their original text, so
 * numbers of any size and lone surrogate escapes pass through. It never reads past the end of its input.
 *
 *     Scanner scanner = scanner_of(reply, arena);
 *     Slice key;
 *     scan_object(&scanner);
 *     while (scan_member(&scanner, &key) > 0)
 *         if (slice_equal(key, SLICE("took")))
 *             scan_integer(&scanner, &took);
 *         else
 *             scan_value(&scanner, NULL);
 *     if (scan_end(&scanner) < 0)
 *         return scan_error(&scanner, error);
 *
 * Failures stick: after the first, every call returns it again, so checking once at the end is enough.
 *   -ENODATA  the text ends too early, and more of it could make it valid
 *   -EBADMSG  it is malformed, or a value is not of the kind asked for */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct Scanner {
    const char *start;
    const char *at; /* the next byte; after a failure, the offending one */
    const char *end;
    Arena *arena; /* for decoded strings; may be NULL if only scan_value is used */
    int status;
    const char *cause; /* of the failure; a constant that quotes no content */
    bool opened;       /* just past a '{' or '[' */
    bool line_breaks;  /* the value last given by scan_value has line breaks between its tokens */
    bool escapes;      /* the value last given by scan_value, if it is a string, has escapes */
} Scanner;

static inline Scanner scanner_of(Slice text, Arena *arena) {
    const char *start = text.data ? text.data : "";
    return (Scanner){.start = start, .at = start, .end = start + text.size, .arena = arena};
}

static inline size_t scan_offset(const Scanner *scanner) {
    return (size_t)(scanner->at - scanner->start);
}

static inline bool json_is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

/* Skips white space and gives the next byte, which tells a value's kind; 0 at the end or after a failure. */
char scan_peek(Scanner *scanner);

/* Validates and skips one value, at most LIMIT_NESTING deep. `ret_raw` may be NULL. */
int scan_value(Scanner *scanner, Slice *ret_raw);

/* Steps into an object. scan_member then returns 1 with the decoded key, after which the caller consumes
 * the value, or 0 once it has stepped out again. */
int scan_object(Scanner *scanner);
int scan_member(Scanner *scanner, Slice *ret_key);

/* The same for an array. */
int scan_array(Scanner *scanner);
int scan_element(Scanner *scanner);

/* Decoded as by scan_decode. */
int scan_string(Scanner *scanner, Slice *ret_text);
int scan_integer(Scanner *scanner, int64_t *ret_integer);
int scan_boolean(Scanner *scanner, bool *ret_boolean);

/* Fails unless only white space is left. */
int scan_end(Scanner *scanner);

/* Fails the scan at the present byte for a reason of the caller's, unless it has failed already. */
int scan_fail(Scanner *scanner, const char *cause);

/* Describes the failure as "CAUSE at byte N", counting from 1, and returns its code. */
int scan_error(const Scanner *scanner, Error *error);

/* The text of a validated string, given with its quotes. Without escapes it is the input's own memory, so
 * it does not end in a NUL. A lone surrogate becomes its three-byte form (WTF-8), which emit_string turns
 * back into an escape. */
Slice scan_decode(Slice raw, Arena *arena);

/* Reads an optional minus and digits. False for anything else, or past 64 bits. */
bool scan_parse_integer(Slice text, int64_t *ret_integer);

/* The top-level members of an object, noted while it is validated so that nothing need scan it again. */
typedef struct OutlineMember {
    uint32_t key; /* offsets from the opening brace; the key is without its quotes */
    uint32_t key_end;
    uint32_t value;
    uint32_t value_end;
} OutlineMember;

typedef struct Outline {
    uint32_t count;
    bool line_breaks;
    bool escaped_keys;
    OutlineMember members[];
} Outline;

/* As scan_value, for a value that must be an object. The outline lies in the scanner's arena. */
int scan_outline(Scanner *scanner, Slice *ret_raw, const Outline **ret_outline);

/* The outline of a validated object, or of an array, whose members have empty keys. */
const Outline *outline_of(Slice container, Arena *arena);

/* Chooses between vector instructions, the default where the processor has them, and the portable path.
 * Returns whether they are now in use. For tests; not thread-safe. */
bool scan_use_vectors(bool wanted);
