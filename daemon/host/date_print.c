/* Writes dates. */
#include <reindexd/calendar.h>
#include <stdlib.h>

#include "host/date_format.h"

typedef struct WallClock {
    int64_t days;
    RxDay day;
    int second_of_day;
    int32_t nanos;
    int32_t offset;
    const char *region;
} WallClock;

static inline char *put_pair(char *out, int64_t value) {
    out[0] = (char)('0' + (unsigned)value / 10);
    out[1] = (char)('0' + (unsigned)value % 10);
    return out + 2;
}

static char *put_number(char *out, int64_t value, int width) {
    if (width == 2 && value >= 0 && value < 100)
        return put_pair(out, value);
    if (value < 0)
        *out++ = '-';
    uint64_t rest = (uint64_t)llabs(value);
    int digits = 1;
    for (uint64_t limit = 10; digits < 19 && rest >= limit; limit *= 10)
        digits++;
    digits = MAX(digits, width);
    for (int i = digits; i-- > 0; rest /= 10)
        out[i] = (char)('0' + rest % 10);
    return out + digits;
}

static char *put_year(char *out, int64_t year) {
    if (year >= 0 && year <= 9999)
        return put_pair(put_pair(out, year / 100), year % 100);
    if (year > 0)
        *out++ = '+';
    return put_number(out, year, 4);
}

static char *put_fraction(char *out, int32_t nanos, int width) {
    static const int32_t units[] = {0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    return put_number(out, nanos / units[width], width);
}

/* `width` counts letters, as in X to XXXXX. */
static char *put_offset(char *out, int32_t offset, int width, bool zulu) {
    if (offset == 0 && zulu)
        return stpcpy(out, "Z");
    const char *colon = width == 3 || width == 5 ? ":" : "";
    *out++ = offset < 0 ? '-' : '+';
    offset = abs(offset);
    out = put_pair(out, offset / 3600);
    if (width > 1 || offset / 60 % 60 != 0)
        out = put_pair(stpcpy(out, colon), offset / 60 % 60);
    return width > 3 && offset % 60 != 0 ? put_pair(stpcpy(out, colon), offset % 60) : out;
}

/* An ISO week belongs to the year of its Thursday. */
static int64_t thursday_of(int64_t days) {
    return days + 4 - rx_weekday(days);
}

static int64_t field_value(const WallClock *clock, DateField field) {
    int hour = clock->second_of_day / 3600;
    switch (field) {
    case FIELD_YEAR:
        return clock->day.year;
    case FIELD_MONTH:
        return clock->day.month;
    case FIELD_DAY:
        return clock->day.day;
    case FIELD_DAY_OF_YEAR:
        return rx_day_of_year(clock->days);
    case FIELD_WEEKDAY:
        return rx_weekday(clock->days);
    case FIELD_WEEK_YEAR:
        return rx_day_at(thursday_of(clock->days)).year;
    case FIELD_WEEK:
        return (rx_day_of_year(thursday_of(clock->days)) + 6) / 7;
    case FIELD_QUARTER:
        return (clock->day.month + 2) / 3;
    case FIELD_HALF_DAY:
        return hour / 12 + 1;
    case FIELD_HOUR:
        return hour;
    case FIELD_HOUR_1_TO_24:
        return (hour + 23) % 24 + 1;
    case FIELD_HOUR_0_TO_11:
        return hour % 12;
    case FIELD_HOUR_1_TO_12:
        return (hour + 11) % 12 + 1;
    case FIELD_MINUTE:
        return clock->second_of_day / 60 % 60;
    case FIELD_SECOND:
        return clock->second_of_day % 60;
    default:
        return clock->nanos;
    }
}

static char *put_name(char *out, const DateToken *token, int64_t value) {
    for (size_t i = 0; i < token->name_count; i++)
        if (token->names[i].value == value)
            return mempcpy(out, token->names[i].text.data, token->names[i].text.size);
    return out;
}

static char *put_token(char *out, const DateToken *token, const WallClock *clock) {
    switch (token->kind) {
    case TOKEN_TEXT:
        return mempcpy(out, token->text.data, token->text.size);
    case TOKEN_NUMBER:
        if (token->width == 4 && token->field != FIELD_NANO)
            return put_year(out, field_value(clock, token->field));
        return put_number(out, field_value(clock, token->field), token->width);
    case TOKEN_SHORT_YEAR:
        return put_pair(out, llabs(field_value(clock, token->field)) % 100);
    case TOKEN_FRACTION:
        return put_fraction(out, clock->nanos, token->width);
    case TOKEN_NAME:
        return put_name(out, token, field_value(clock, token->field));
    case TOKEN_OFFSET:
        return put_offset(out, clock->offset, token->width, token->zulu);
    case TOKEN_ZONE:
        return clock->region ? stpcpy(out, clock->region) : put_offset(out, clock->offset, 5, true);
    default:
        return out;
    }
}

/* Milliseconds, and more digits only where some would be lost. */
static char *put_iso(char *out, const WallClock *clock) {
    const int64_t parts[] = {clock->day.month, clock->day.day, clock->second_of_day / 3600,
                             clock->second_of_day / 60 % 60, clock->second_of_day % 60};
    out = put_year(out, clock->day.year);
    for (size_t i = 0; i < ELEMENTSOF(parts); i++) {
        *out++ = "--T::"[i];
        out = put_pair(out, parts[i]);
    }
    *out++ = '.';
    out = put_fraction(out, clock->nanos,
                       3 + 3 * (clock->nanos % 1000000 != 0) + 3 * (clock->nanos % 1000 != 0));
    return put_offset(out, clock->offset, 5, true);
}

size_t date_print(const RxDateFormat *format, RxTime time, RxZone zone, char *text) {
    int64_t seconds = time.seconds;
    WallClock clock = {
        .nanos = time.nanoseconds, .offset = zone_offset_at(zone, seconds), .region = zone_region(zone)};
    clock.days = rx_floor_divide(seconds + clock.offset, RX_SECONDS_PER_DAY);
    clock.day = rx_day_at(clock.days);
    clock.second_of_day = (int)(seconds + clock.offset - clock.days * RX_SECONDS_PER_DAY);

    char *out = text;
    if (format->style == STYLE_ISO)
        out = put_iso(out, &clock);
    else if (format->style == STYLE_EPOCH_SECONDS)
        out = put_number(out, seconds, 1);
    else if (format->style == STYLE_EPOCH_MILLIS || format->style == STYLE_EVIDENT_MILLIS)
        out = put_number(out, seconds * 1000 + time.nanoseconds / 1000000, 1);
    for (size_t i = 0; i < format->count; i++)
        out = put_token(out, &format->tokens[i], &clock);
    return (size_t)(out - text);
}
