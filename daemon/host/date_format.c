/* Compiles java.time patterns. ICU's own pattern engine is not used: it is lenient about widths, stops at
 * milliseconds, and costs several times what the rest of a document does. */
#include "host/date_format.h"

#include <ctype.h>

#define PATTERN_SIZE_MAX 1024
#define NUMBER_SIZE_MAX 12
#define ISO_SIZE_MAX 47

static const struct {
    const char *name; /* also known with "strict_" in front */
    DateStyle style;
    const char *pattern;
} named_formats[] = {
    {"ISO8601", STYLE_ISO, NULL},
    {"iso8601", STYLE_ISO, NULL},
    {"date_optional_time", STYLE_ISO, NULL},
    {"date_optional_time_nanos", STYLE_ISO, NULL},
    {"date_time", STYLE_ISO, NULL},
    {"UNIX", STYLE_EPOCH_SECONDS, NULL},
    {"epoch_second", STYLE_EPOCH_SECONDS, NULL},
    {"UNIX_MS", STYLE_EPOCH_MILLIS, NULL},
    {"epoch_millis", STYLE_EPOCH_MILLIS, NULL},
    {"evident_millis", STYLE_EVIDENT_MILLIS, NULL},
    {"date", STYLE_PATTERN, "yyyy-MM-dd"},
    {"year_month_day", STYLE_PATTERN, "yyyy-MM-dd"},
    {"year_month", STYLE_PATTERN, "yyyy-MM"},
    {"year", STYLE_PATTERN, "yyyy"},
    {"date_time_no_millis", STYLE_PATTERN, "yyyy-MM-dd'T'HH:mm:ssXXX"},
    {"date_hour_minute", STYLE_PATTERN, "yyyy-MM-dd'T'HH:mm"},
    {"date_hour_minute_second", STYLE_PATTERN, "yyyy-MM-dd'T'HH:mm:ss"},
    {"date_hour_minute_second_millis", STYLE_PATTERN, "yyyy-MM-dd'T'HH:mm:ss.SSS"},
    {"basic_date", STYLE_PATTERN, "yyyyMMdd"},
    {"basic_date_time", STYLE_PATTERN, "yyyyMMdd'T'HHmmss.SSSXX"},
    {"basic_date_time_no_millis", STYLE_PATTERN, "yyyyMMdd'T'HHmmssXX"},
};

static const struct Letter {
    char letter;
    DateTokenKind kind;
    DateField field;
    int digits;     /* of the largest value */
    int most;       /* repeats allowed */
    int names_from; /* repeats from which it is a name; 0 for never */
} letters[] = {
    {'y', TOKEN_NUMBER, FIELD_YEAR, 4, 4, 0},         {'u', TOKEN_NUMBER, FIELD_YEAR, 4, 4, 0},
    {'Y', TOKEN_NUMBER, FIELD_WEEK_YEAR, 4, 4, 0},    {'Q', TOKEN_NUMBER, FIELD_QUARTER, 1, 2, 0},
    {'M', TOKEN_NUMBER, FIELD_MONTH, 2, 4, 3},        {'L', TOKEN_NUMBER, FIELD_MONTH, 2, 4, 3},
    {'w', TOKEN_NUMBER, FIELD_WEEK, 2, 2, 0},         {'d', TOKEN_NUMBER, FIELD_DAY, 2, 2, 0},
    {'D', TOKEN_NUMBER, FIELD_DAY_OF_YEAR, 3, 3, 0},  {'e', TOKEN_NUMBER, FIELD_WEEKDAY, 1, 4, 3},
    {'E', TOKEN_NAME, FIELD_WEEKDAY, 0, 4, 1},        {'a', TOKEN_NAME, FIELD_HALF_DAY, 0, 1, 1},
    {'H', TOKEN_NUMBER, FIELD_HOUR, 2, 2, 0},         {'k', TOKEN_NUMBER, FIELD_HOUR_1_TO_24, 2, 2, 0},
    {'K', TOKEN_NUMBER, FIELD_HOUR_0_TO_11, 2, 2, 0}, {'h', TOKEN_NUMBER, FIELD_HOUR_1_TO_12, 2, 2, 0},
    {'m', TOKEN_NUMBER, FIELD_MINUTE, 2, 2, 0},       {'s', TOKEN_NUMBER, FIELD_SECOND, 2, 2, 0},
    {'n', TOKEN_NUMBER, FIELD_NANO, 9, 9, 0},         {'S', TOKEN_FRACTION, FIELD_NANO, 0, 9, 0},
    {'X', TOKEN_OFFSET, FIELD_COUNT, 0, 5, 0},        {'x', TOKEN_OFFSET, FIELD_COUNT, 0, 5, 0},
    {'Z', TOKEN_OFFSET, FIELD_COUNT, 0, 5, 0},        {'V', TOKEN_ZONE, FIELD_COUNT, 0, 2, 0},
    {'z', TOKEN_ZONE, FIELD_COUNT, 0, 3, 0},
};

typedef struct Compiler {
    RxDateFormat *format;
    RxCtx *ctx;
    RxText locale;
    unsigned fields; /* a bit for each DateField seen */
} Compiler;

static DateToken *add_token(Compiler *compiler, DateToken token) {
    RxDateFormat *format = compiler->format;
    format->longest += token.text.size;
    format->tokens[format->count] = token;
    return &format->tokens[format->count++];
}

/* This and the others that return a text give NULL, or what is wrong with the pattern. */
static const char *add_letters(Compiler *compiler, char letter, int width) {
    const struct Letter *known = NULL;
    for (size_t i = 0; i < ELEMENTSOF(letters); i++)
        if (letters[i].letter == letter)
            known = &letters[i];
    if (!known)
        return "it has an unknown letter; put plain text in single quotes, as in yyyy-MM-dd'T'HH";
    if (width > known->most)
        return "a letter stands too many times in a row";
    if (letter == 'z')
        compiler->format->unwritable = "a zone's abbreviation (z) is only read; write XXX or VV";

    DateToken *token =
        add_token(compiler, (DateToken){.kind = known->kind,
                                        .field = known->field,
                                        .width = width,
                                        .widest = MAX(width, known->digits),
                                        .zulu = letter == 'X' || (letter == 'Z' && width == 5)});
    compiler->fields |= 1U << known->field;
    if (letter == 'Z' && width < 5)
        token->width = 2; /* the same as xx */
    if (known->digits == 4 && width == 2) {
        token->kind = TOKEN_SHORT_YEAR;
        token->widest = 2;
    }
    if (known->names_from > 0 && width >= known->names_from) {
        token->kind = TOKEN_NAME;
        if (!date_names_load(compiler->ctx, token, compiler->locale))
            return "the locale is unknown";
    }
    compiler->format->longest +=
        token->kind == TOKEN_NAME || token->kind == TOKEN_ZONE ? DATE_NAME_SIZE_MAX : NUMBER_SIZE_MAX;
    return NULL;
}

/* Returns the position after the closing quote. Two quotes in a row stand for one. */
static const char *add_quoted(Compiler *compiler, const char *at, const char *end) {
    const char *opening = at;
    do {
        const char *closing = memchr(at + 1, '\'', (size_t)(end - at - 1));
        if (!closing)
            return NULL;
        const char *first = at == opening && closing > at + 1 ? at + 1 : at;
        add_token(compiler, (DateToken){.kind = TOKEN_TEXT, .text = {first, (size_t)(closing - first)}});
        at = closing + 1;
    } while (at < end && *at == '\'');
    return at;
}

/* An open section's width is -1. */
static bool close_section(RxDateFormat *format) {
    for (size_t i = format->count; i-- > 0;) {
        if (format->tokens[i].kind == TOKEN_OPTIONAL && format->tokens[i].width < 0) {
            format->tokens[i].width = (int)(format->count - i - 1);
            return true;
        }
    }
    return false;
}

static const char *add_tokens(Compiler *compiler, Slice pattern) {
    const char *end = pattern.data + pattern.size;
    for (const char *at = pattern.data, *next = NULL; at < end; at = next) {
        next = at + 1;
        if (isalpha((unsigned char)*at)) {
            while (next < end && *next == *at)
                next++;
            const char *fault = add_letters(compiler, *at, (int)(next - at));
            if (fault)
                return fault;
        } else if (*at == '\'') {
            next = add_quoted(compiler, at, end);
            if (!next)
                return "a quote is not closed";
        } else if (*at == '[') {
            add_token(compiler, (DateToken){.kind = TOKEN_OPTIONAL, .width = -1});
        } else if (*at != ']') {
            add_token(compiler, (DateToken){.kind = TOKEN_TEXT, .text = {at, 1}});
        } else if (!close_section(compiler->format)) {
            return "a ] has no [";
        }
    }
    return close_section(compiler->format) ? "a [ has no ]" : NULL;
}

/* Lets "Hmm" read 930: a number leaves room for those that follow it without a separator. */
static void reserve_digits(RxDateFormat *format) {
    int reserved = 0;
    for (size_t i = format->count; i-- > 0;) {
        DateToken *token = &format->tokens[i];
        token->reserved = reserved;
        bool numeric =
            token->kind == TOKEN_NUMBER || token->kind == TOKEN_SHORT_YEAR || token->kind == TOKEN_FRACTION;
        reserved = numeric ? reserved + token->width : 0;
    }
}

static bool has(const Compiler *compiler, DateField field) {
    return (compiler->fields >> field) & 1;
}

/* Patterns that Java accepts, and that then give wrong dates without a word. */
static const char *find_trap(const Compiler *compiler) {
    if (has(compiler, FIELD_WEEK_YEAR) && !has(compiler, FIELD_WEEK))
        return "Y is the year of the week, which differs around New Year; write y";
    if (has(compiler, FIELD_DAY_OF_YEAR) && has(compiler, FIELD_MONTH) && !has(compiler, FIELD_DAY))
        return "D is the day of the year; write d";
    return NULL;
}

static const char *why_unreadable(const Compiler *compiler) {
    if (has(compiler, FIELD_WEEK) || has(compiler, FIELD_QUARTER))
        return "weeks and quarters are only written";
    if (!has(compiler, FIELD_YEAR))
        return "it has no year";
    if (has(compiler, FIELD_DAY) && !has(compiler, FIELD_MONTH))
        return "it has a day but no month (M is the month, m the minute)";
    if ((has(compiler, FIELD_HOUR_0_TO_11) || has(compiler, FIELD_HOUR_1_TO_12)) &&
        !has(compiler, FIELD_HALF_DAY))
        return "a 12-hour clock needs 'a' for AM and PM (H is the 24-hour clock)";
    return NULL;
}

static const char *compile_alternative(Compiler *compiler, Slice pattern) {
    RxDateFormat *format = compiler->format;
    Slice name = pattern;
    if (name.size > 7 && memcmp(name.data, "strict_", 7) == 0)
        name = (Slice){name.data + 7, name.size - 7};
    for (size_t i = 0; i < ELEMENTSOF(named_formats); i++) {
        if (slice_equal(name, slice_of(named_formats[i].name))) {
            format->style = named_formats[i].style;
            pattern = slice_of(named_formats[i].pattern);
        }
    }
    if (format->style != STYLE_PATTERN) {
        format->longest = ISO_SIZE_MAX;
        return NULL;
    }
    if (pattern.size == 0)
        return "it is empty";

    format->tokens = rx_alloc(compiler->ctx, pattern.size * sizeof *format->tokens);
    pattern.data = memcpy(rx_alloc(compiler->ctx, pattern.size), pattern.data, pattern.size);
    const char *fault = add_tokens(compiler, pattern);
    reserve_digits(format);
    format->unreadable = why_unreadable(compiler);
    return fault ? fault : find_trap(compiler);
}

const RxDateFormat *date_format_compile(RxCtx *ctx, RxText pattern, RxText locale) {
    if (!pattern.data || pattern.size > PATTERN_SIZE_MAX) {
        rx_fail(ctx, "a date format is a string of at most %d bytes", PATTERN_SIZE_MAX);
        return NULL;
    }
    const RxDateFormat *first = NULL;
    const RxDateFormat **link = &first;
    for (RxText rest = pattern;;) {
        const char *bars = memmem(rest.data, rest.size, "||", 2);
        size_t size = bars ? (size_t)(bars - rest.data) : rest.size;
        Compiler compiler = {.ctx = ctx, .locale = locale, .format = rx_alloc(ctx, sizeof(RxDateFormat))};
        const char *fault = compile_alternative(&compiler, (Slice){rest.data, size});
        if (fault) {
            rx_fail(ctx, "invalid date format: %s", fault);
            rx_detail(ctx, "\"%.*s\"", RX_TEXT_ARGS(pattern));
            return NULL;
        }
        *link = compiler.format;
        if (!bars)
            return first;
        link = &compiler.format->alternative;
        rest = rx_text_at(bars + 2, rest.size - size - 2);
    }
}
