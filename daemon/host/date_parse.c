/* Reads dates: ISO 8601, epoch times and compiled patterns. */
#include <ctype.h>
#include <reindexd/calendar.h>
#include <stdlib.h>
#include <strings.h>

#include "host/date_format.h"

#define NANOS_PER_SECOND 1000000000
#define TEN_DIGITS_OF_MILLIS 10000000 /* in seconds */
#define EPOCH_OF_YEAR_0 INT64_C(-62167219200)
#define EPOCH_OF_YEAR_10000 INT64_C(253402300800)

typedef struct Reader {
    const char *at;
    const char *end;
    unsigned seen; /* a bit for each DateField */
    int values[FIELD_COUNT];
    bool has_zone;
    RxZone zone;
} Reader;

static bool has(const Reader *reader, DateField field) {
    return (reader->seen >> field) & 1;
}

static bool store(Reader *reader, DateField field, int value) {
    if (has(reader, field) && reader->values[field] != value)
        return false;
    reader->seen |= 1U << field;
    reader->values[field] = value;
    return true;
}

static Slice unread(const Reader *reader) {
    return (Slice){reader->at, (size_t)(reader->end - reader->at)};
}

static bool take(Reader *reader, char expected) {
    if (reader->at == reader->end || *reader->at != expected)
        return false;
    reader->at++;
    return true;
}

static int count_digits(const Reader *reader, int most) {
    int count = 0;
    while (count < most && reader->at + count < reader->end && (unsigned)(reader->at[count] - '0') < 10)
        count++;
    return count;
}

static int take_digits(Reader *reader, int count) {
    int value = 0;
    while (count-- > 0)
        value = value * 10 + (*reader->at++ - '0');
    return value;
}

static inline bool read_fixed(Reader *reader, DateField field, int width) {
    return count_digits(reader, width) == width && store(reader, field, take_digits(reader, width));
}

static bool read_fraction(Reader *reader, int fewest, int most) {
    int count = count_digits(reader, most);
    int nanos = take_digits(reader, count);
    for (int i = count; i < 9; i++)
        nanos *= 10;
    return count >= fewest && store(reader, FIELD_NANO, nanos);
}

static bool read_offset(Reader *reader) {
    reader->zone = (RxZone){0};
    size_t length = zone_read_offset(unread(reader), &reader->zone.offset);
    reader->at += length;
    reader->has_zone = length > 0;
    return length > 0;
}

static bool read_zone(Reader *reader) {
    /* Those that name one offset; CST, IST and BST do not. */
    static const struct {
        const char *name;
        int hours;
    } abbreviations[] = {{"UT", 0},   {"WET", 0},  {"WEST", 1}, {"CET", 1},  {"CEST", 2}, {"EET", 2},
                         {"EEST", 3}, {"JST", 9},  {"EDT", -4}, {"EST", -5}, {"CDT", -5}, {"MDT", -6},
                         {"MST", -7}, {"PDT", -7}, {"PST", -8}, {"HST", -10}};
    Slice name = {reader->at, 0};
    while (reader->at < reader->end &&
           (isalnum((unsigned char)*reader->at) || (*reader->at && strchr("/_+-:", *reader->at))))
        reader->at++;
    name.size = (size_t)(reader->at - name.data);
    RxZone zone = {0};
    bool known = false;
    for (size_t i = 0; !known && i < ELEMENTSOF(abbreviations); i++) {
        known = slice_equal(name, slice_of(abbreviations[i].name));
        zone.offset = abbreviations[i].hours * 3600;
    }
    if (!known && !zone_find(name, &zone))
        return false;
    if (!reader->has_zone) /* an offset is the more exact */
        reader->zone = zone;
    reader->has_zone = true;
    return true;
}

static bool read_name(Reader *reader, const DateToken *token) {
    const DateName *longest = NULL;
    Slice rest = unread(reader);
    for (const DateName *name = token->names; name < token->names + token->name_count; name++)
        if (name->text.size <= rest.size && ((*name->text.data ^ *rest.data) & ~0x20) == 0 &&
            (!longest || name->text.size > longest->text.size) &&
            strncasecmp(name->text.data, rest.data, name->text.size) == 0)
            longest = name;
    if (!longest)
        return false;
    reader->at += longest->text.size;
    return store(reader, token->field, longest->value);
}

static bool read_token(Reader *reader, const DateToken *token) {
    switch (token->kind) {
    case TOKEN_TEXT:
        for (size_t i = 0; i < token->text.size; i++)
            if (!take(reader, token->text.data[i]))
                return false;
        return true;
    case TOKEN_NUMBER: {
        if (token->width == token->widest)
            return read_fixed(reader, token->field, token->width);
        int count = count_digits(reader, token->widest + token->reserved) - token->reserved;
        return count >= token->width && store(reader, token->field, take_digits(reader, count));
    }
    case TOKEN_SHORT_YEAR:
        return count_digits(reader, 2) == 2 && store(reader, token->field, 2000 + take_digits(reader, 2));
    case TOKEN_FRACTION:
        return read_fraction(reader, token->width, token->width);
    case TOKEN_NAME:
        return read_name(reader, token);
    case TOKEN_OFFSET:
        return read_offset(reader);
    default:
        return read_zone(reader);
    }
}

static bool read_tokens(Reader *reader, const DateToken *token, size_t count) {
    for (const DateToken *end = token + count; token < end; token++) {
        if (token->kind == TOKEN_OPTIONAL) {
            Reader attempt = *reader;
            if (read_tokens(&attempt, token + 1, (size_t)token->width))
                *reader = attempt;
            token += token->width;
        } else if (!read_token(reader, token)) {
            return false;
        }
    }
    return true;
}

static bool read_iso_time(Reader *reader) {
    if (!read_fixed(reader, FIELD_HOUR, 2))
        return false;
    if (take(reader, ':') && !read_fixed(reader, FIELD_MINUTE, 2))
        return false;
    if (take(reader, ':')) {
        if (!read_fixed(reader, FIELD_SECOND, 2))
            return false;
        if ((take(reader, '.') || take(reader, ',')) && !read_fraction(reader, 1, 9))
            return false;
    }
    if (reader->at < reader->end && !read_offset(reader))
        return false;
    return !take(reader, '[') || (read_zone(reader) && take(reader, ']'));
}

static bool read_iso(Reader *reader) {
    if (!read_fixed(reader, FIELD_YEAR, 4))
        return false;
    if (!take(reader, '-'))
        return true;
    if (!read_fixed(reader, FIELD_MONTH, 2))
        return false;
    if (!take(reader, '-'))
        return true;
    if (!read_fixed(reader, FIELD_DAY, 2))
        return false;
    return !(take(reader, 'T') || take(reader, ' ')) || read_iso_time(reader);
}

static bool resolve_day(const Reader *reader, int64_t *ret_days) {
    const int *values = reader->values;
    RxDay day = {values[FIELD_YEAR], has(reader, FIELD_MONTH) ? values[FIELD_MONTH] : 1,
                 has(reader, FIELD_DAY) ? values[FIELD_DAY] : 1};
    if (!has(reader, FIELD_YEAR) || day.month < 1 || day.month > 12 || day.day < 1 ||
        day.day > rx_month_length(day))
        return false;
    *ret_days = rx_count_days(day);
    if (has(reader, FIELD_DAY_OF_YEAR)) {
        int64_t days = rx_count_days((RxDay){day.year, 1, 1}) + values[FIELD_DAY_OF_YEAR] - 1;
        if (rx_day_at(days).year != day.year || (has(reader, FIELD_DAY) && days != *ret_days))
            return false;
        *ret_days = days;
    }
    return !has(reader, FIELD_WEEKDAY) || values[FIELD_WEEKDAY] == rx_weekday(*ret_days);
}

/* Turns the other clocks into FIELD_HOUR. */
static bool resolve_hour(Reader *reader) {
    static const struct {
        DateField field;
        int lowest;
        int hours;
    } clocks[] = {{FIELD_HOUR_1_TO_24, 1, 24}, {FIELD_HOUR_0_TO_11, 0, 12}, {FIELD_HOUR_1_TO_12, 1, 12}};
    bool afternoon = reader->values[FIELD_HALF_DAY] == 2;
    for (size_t i = 0; i < ELEMENTSOF(clocks); i++) {
        if (!has(reader, clocks[i].field))
            continue;
        int hour = reader->values[clocks[i].field];
        int hours = clocks[i].hours;
        if (hour < clocks[i].lowest || hour >= clocks[i].lowest + hours ||
            (hours == 12 && !has(reader, FIELD_HALF_DAY)) ||
            !store(reader, FIELD_HOUR, hour % hours + (hours == 12 && afternoon ? 12 : 0)))
            return false;
    }
    return !has(reader, FIELD_HALF_DAY) || afternoon == (reader->values[FIELD_HOUR] >= 12);
}

static bool resolve(Reader *reader, RxTime *ret_time) {
    const int *values = reader->values;
    int64_t days = 0;
    if (!resolve_day(reader, &days) || !resolve_hour(reader) || values[FIELD_HOUR] > 23 ||
        values[FIELD_MINUTE] > 59 || values[FIELD_SECOND] > 59)
        return false;
    int64_t local =
        ((days * 24 + values[FIELD_HOUR]) * 60 + values[FIELD_MINUTE]) * 60 + values[FIELD_SECOND];
    int32_t offset = zone_offset_of_local(reader->zone, local);
    *ret_time = (RxTime){local - offset, values[FIELD_NANO], offset};
    return true;
}

/* A decimal number, perhaps with an exponent, of units of 10^`scale` seconds. */
static bool read_epoch(Reader *reader, int scale, RxTime *ret_time) {
    bool negative = take(reader, '-');
    const char *digits = reader->at;
    int whole = count_digits(reader, 32);
    reader->at += whole;
    int fraction = take(reader, '.') ? count_digits(reader, 32) : 0;
    reader->at += fraction;
    if (take(reader, 'e') || take(reader, 'E')) {
        take(reader, '+');
        int count = count_digits(reader, 2);
        if (count == 0)
            return false;
        scale += take_digits(reader, count);
    }
    if (whole == 0 || reader->at != reader->end)
        return false;

    int64_t seconds = 0;
    int32_t nanos = 0;
    int point = whole + scale;
    for (int i = MIN(point, 0); i < point + 9 && seconds < EPOCH_OF_YEAR_10000; i++) {
        int digit = i >= 0 && i < whole + fraction ? digits[i + (i >= whole)] - '0' : 0;
        if (i < point)
            seconds = seconds * 10 + digit;
        else
            nanos = nanos * 10 + digit;
    }
    if (negative) {
        seconds = -seconds - (nanos > 0);
        nanos = (NANOS_PER_SECOND - nanos) % NANOS_PER_SECOND;
    }
    *ret_time = (RxTime){.seconds = seconds, .nanoseconds = nanos};
    return seconds >= EPOCH_OF_YEAR_0 && seconds < EPOCH_OF_YEAR_10000;
}

/* A number of up to ten digits is likelier to be epoch seconds, or a day such as 20240131. */
static bool read_evident_millis(Reader *reader, RxTime *ret_time) {
    return read_epoch(reader, -3, ret_time) && (llabs(ret_time->seconds) >= TEN_DIGITS_OF_MILLIS ||
                                                (ret_time->seconds == 0 && ret_time->nanoseconds == 0));
}

bool date_parse(const RxDateFormat *format, RxText text, RxZone zone, RxTime *ret_time) {
    Reader reader = {.at = text.data, .end = text.data + text.size, .zone = zone};
    if (format->style == STYLE_EVIDENT_MILLIS)
        return read_evident_millis(&reader, ret_time);
    if (format->style == STYLE_EPOCH_SECONDS || format->style == STYLE_EPOCH_MILLIS)
        return read_epoch(&reader, format->style == STYLE_EPOCH_MILLIS ? -3 : 0, ret_time);
    bool fits =
        format->style == STYLE_ISO ? read_iso(&reader) : read_tokens(&reader, format->tokens, format->count);
    return fits && reader.at == reader.end && resolve(&reader, ret_time);
}
