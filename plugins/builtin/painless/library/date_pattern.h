/* Date patterns, for DateTimeFormatter and SimpleDateFormat. The host's date functions read text into an
 * instant; a script also needs to know which parts a text had, and Java's two sets of rules to the letter. */
#pragma once

#include "library/moment.h"

typedef enum Dialect {
    DIALECT_TIME,   /* DateTimeFormatter.ofPattern */
    DIALECT_LEGACY, /* SimpleDateFormat */

    /* The ISO formatters, which are strict about dates and ignore letter case. They have more letters:
     * f is a fraction of as few digits as it takes, ff one of at least three, and i one of 0, 3, 6 or 9;
     * o is an offset; r is a region. */
    DIALECT_ISO,
} Dialect;

/* A run of one letter, a bracket of an optional section, or with letter 0 a literal. */
typedef struct Piece {
    char letter;
    int count;
    Value literal;
} Piece;

typedef struct DatePattern {
    Piece *pieces;
    uint32_t count;
    uint32_t capacity;
    Dialect dialect;
    int64_t locale;
    const Zone *zone; /* overrides a moment's, and serves a text that names none */
    bool of_instant;  /* it is ISO_INSTANT */
    bool lenient;     /* of a SimpleDateFormat */
    Value source;
} DatePattern;

/* Refuses a letter that is not supported. */
DatePattern *date_pattern_compile(Runtime *rt, Value source, Dialect dialect, int64_t locale);

/* The index of the bracket that closes the section opened at `open`, or the count. */
uint32_t section_end(const DatePattern *pattern, uint32_t open);
bool piece_is_number(const DatePattern *pattern, const Piece *piece);

/* Monday or Mon from MONDAY. */
Value display_name(Runtime *rt, const char *constant, bool full);

Value date_print(Runtime *rt, const DatePattern *pattern, Moment moment);

/* What toString() gives, and what a cluster writes into _source. */
Value moment_to_string(Runtime *rt, Value value);
Value moment_to_json(Runtime *rt, Value value);

/* As java.time does. A type of T_TEMPORAL_ACCESSOR keeps whichever parts the text had. */
Value date_parse(Runtime *rt, const DatePattern *pattern, Value text, Type type);

/* As SimpleDateFormat does. Gives milliseconds since 1970. */
int64_t date_parse_legacy(Runtime *rt, const DatePattern *pattern, Value text);

/* java.util.Date counts in the Julian calendar before October 1582. */
void check_gregorian(Runtime *rt, Moment moment);
