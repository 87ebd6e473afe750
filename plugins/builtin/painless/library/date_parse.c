/* Reads dates as java.time does: strictly, and all of the text. */
#include <strings.h>

#include "library/date_pattern.h"

/* The numbers that were read, by pattern letter. */
typedef struct Reading {
    uint32_t at;
    int64_t values[128];
    bool seen[128];
    const Zone *zone;
} Reading;

typedef struct Parse {
    Runtime *rt;
    const DatePattern *pattern;
    Value text;
    Type type;
    Reading reading;
    Value result;
} Parse;

static char peek(const Parse *self, uint32_t ahead) {
    return self->reading.at + ahead < self->text.length ? self->text.text[self->reading.at + ahead] : '\0';
}

static uint32_t count_digits(const Parse *self, uint32_t ahead) {
    uint32_t count = 0;

    while (count < 40 && is_digit(peek(self, ahead + count)))
        count++;
    return count;
}

static int64_t digits_at(const Parse *self, uint32_t ahead, uint32_t count) {
    int64_t number = 0;

    for (uint32_t i = 0; i < count; i++)
        number = number * 10 + (peek(self, ahead + i) - '0');
    return number;
}

/* Takes `length` bytes as the value of a letter, unless it already has another. */
static bool record(Parse *self, char letter, int64_t value, uint32_t length) {
    Reading *reading = &self->reading;

    if (reading->seen[(int)letter] && reading->values[(int)letter] != value)
        return false;
    reading->seen[(int)letter] = true;
    reading->values[(int)letter] = value;
    reading->at += length;
    return true;
}

static bool looks_at(const Parse *self, Value word) {
    const char *rest = self->text.text + self->reading.at;

    return word.length <= self->text.length - self->reading.at &&
           (self->pattern->dialect == DIALECT_ISO ? strncasecmp(rest, word.text, word.length)
                                                  : memcmp(rest, word.text, word.length)) == 0;
}

static bool has_fixed_width(const Piece *piece) {
    return piece->letter == 'S' || piece->count == (piece->letter == 'D' ? 3 : 2);
}

/* A number of any width leaves room for those of fixed width that touch it, as in yyyyMMdd. */
static uint32_t reserved_after(const DatePattern *pattern, const Piece *piece) {
    uint32_t width = 0;

    while (++piece < pattern->pieces + pattern->count && piece_is_number(pattern, piece) &&
           has_fixed_width(piece))
        width += (uint32_t)piece->count;
    return width;
}

static int64_t as_nanos(int64_t fraction, uint32_t width) {
    for (; width < 9; width++)
        fraction *= 10;
    return fraction;
}

static bool read_number(Parse *self, const Piece *piece) {
    bool fixed = has_fixed_width(piece);
    bool signs_when_wide = !fixed && piece->count >= 4;
    char sign =
        !fixed && (peek(self, 0) == '-' || (signs_when_wide && peek(self, 0) == '+')) ? peek(self, 0) : 0;
    uint32_t available = count_digits(self, sign != 0);
    uint32_t reserved = reserved_after(self->pattern, piece);
    uint32_t width = (uint32_t)piece->count;

    if (strchr("YwQ", piece->letter))
        refuse(self->rt, "parsing weeks and quarters is not supported; the year is yyyy, not YYYY");
    if (!fixed && available > width + reserved)
        width = available - reserved;
    if (available < width || width > 18 ||
        (signs_when_wide && sign != '-' && (sign == '+') != (width > (uint32_t)piece->count)))
        return false;

    int64_t number = digits_at(self, sign != 0, width);
    if (piece->letter == 'S')
        return record(self, 'n', as_nanos(number, width), width);
    if (fixed && strchr("yu", piece->letter))
        number += 2000;
    return !(sign == '-' && number == 0) &&
           record(self, piece->letter, sign == '-' ? -number : number, width + (sign != 0));
}

static bool read_fraction(Parse *self) {
    uint32_t width = count_digits(self, 1) > 9 ? 9 : count_digits(self, 1);

    return peek(self, 0) != '.' || record(self, 'n', as_nanos(digits_at(self, 1, width), width), width + 1);
}

static bool read_name(Parse *self, const Piece *piece) {
    const char *const *names = piece->letter == 'M' ? MONTH_NAMES : DAY_NAMES;

    for (int i = 0; names[i]; i++) {
        Value name = display_name(self->rt, names[i], piece->count == 4);
        if (looks_at(self, name))
            return record(self, piece->letter, i + 1, name.length);
    }
    return false;
}

static bool read_offset(Parse *self, const Piece *piece) {
    bool full = piece->letter == 'o' || piece->count == 5;
    bool colon = full || (piece->letter != 'Z' && piece->count == 3);
    int fewest = piece->count == 1 && (piece->letter != 'Z' && !self->pattern->of_instant) ? 1 : 2;
    int64_t seconds = 0;
    uint32_t length = 1;
    int part = 0;

    if ((full || piece->letter == 'X') && looks_at(self, string_of("Z")))
        return record(self, 'X', 0, 1);
    if (peek(self, 0) != '+' && peek(self, 0) != '-')
        return false;
    for (int64_t unit = 3600; part < (full ? 3 : 2); part++, unit /= 60) {
        uint32_t gap = part > 0 && colon;
        if ((gap && peek(self, length) != ':') || count_digits(self, length + gap) < 2 ||
            digits_at(self, length + gap, 2) > 59)
            break;
        seconds += digits_at(self, length + gap, 2) * unit;
        length += gap + 2;
    }
    return part >= fewest && record(self, 'X', peek(self, 0) == '-' ? -seconds : seconds, length);
}

/* Takes the longest name that is a zone. */
static bool read_zone(Parse *self) {
    uint32_t length = 0;

    while (length < 48 && (is_letter(peek(self, length)) || is_digit(peek(self, length)) ||
                           (peek(self, length) && strchr("/_+-:", peek(self, length)))))
        length++;
    for (; length > 0; length--) {
        const Zone *zone =
            zone_named(self->rt, string_bytes(self->text, self->reading.at, self->reading.at + length));
        if (zone) {
            self->reading.zone = zone;
            self->reading.at += length;
            return true;
        }
    }
    return false;
}

static bool read_piece(Parse *self, const Piece *piece) {
    if (piece_is_number(self->pattern, piece))
        return read_number(self, piece);
    switch (piece->letter) {
    case '\0':
        return looks_at(self, piece->literal) && record(self, '\0', 0, piece->literal.length);
    case 'M':
    case 'E':
        return read_name(self, piece);
    case 'a':
        return (looks_at(self, string_of("AM")) || looks_at(self, string_of("PM"))) &&
               record(self, 'a', peek(self, 0) == 'P', 2);
    case 'f':
    case 'i':
        return read_fraction(self);
    case 'V':
    case 'r':
        return read_zone(self);
    default:
        return read_offset(self, piece);
    }
}

static bool read_pieces(Parse *self, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) {
        if (self->pattern->pieces[i].letter != '[') {
            if (!read_piece(self, &self->pattern->pieces[i]))
                return false;
            continue;
        }
        Reading before = self->reading;
        uint32_t end = section_end(self->pattern, i);
        if (!read_pieces(self, i + 1, end))
            self->reading = before;
        i = end;
    }
    return true;
}

static _Noreturn void throw_conflict(const Parse *self) {
    throw_error(self->rt, T_DATE_TIME_ERROR, "Conflict found: the fields contradict one another");
}

/* A pattern's formatter moves 30 February back to the end of the month; the ISO ones refuse it. */
static void resolve_date(const Parse *self, Moment *moment) {
    Runtime *rt = self->rt;
    const int64_t *values = self->reading.values;
    const bool *seen = self->reading.seen;
    RxDay date = {values[seen['u'] ? 'u' : 'y'], values['M'], values['d']};

    if ((!seen['u'] && !seen['y']) || (!(seen['M'] && seen['d']) && !seen['D']))
        return;
    if (seen['y'] && (values['y'] < 1 || values['y'] != date.year))
        throw_conflict(self);
    check_field(rt, YEAR, date.year);
    if (!seen['M'] || !seen['d']) {
        date = rx_day_at(rx_count_days((RxDay){date.year, 1, check_field(rt, DAY_OF_YEAR, values['D'])}));
    } else if (self->pattern->dialect == DIALECT_TIME) {
        check_field(rt, MONTH_OF_YEAR, date.month);
        int64_t last = rx_month_length(date);
        date.day = check_field(rt, DAY_OF_MONTH, date.day) > last ? last : date.day;
    }
    moment->local = checked_days(rt, date) * RX_SECONDS_PER_DAY;
    moment->parts |= HAS_DATE;
    if ((seen['E'] && values['E'] != field_of(rt, *moment, DAY_OF_WEEK)) ||
        (seen['D'] && values['D'] != field_of(rt, *moment, DAY_OF_YEAR)))
        throw_conflict(self);
}

/* Gives -1 if the text does not settle the hour. */
static int64_t resolve_hour(const Parse *self) {
    const int64_t *values = self->reading.values;
    const bool *seen = self->reading.seen;
    int64_t of_half_day = seen['h'] ? (values['h'] == 12 ? 0 : values['h']) : values['K'];
    int64_t hour = seen['H'] ? values['H'] : seen['k'] ? (values['k'] == 24 ? 0 : values['k']) : -1;

    if (of_half_day < 0 || of_half_day > 11 || values['H'] < 0 || values['k'] < 0 || values['k'] > 24)
        throw_error(self->rt, T_DATE_TIME_ERROR, "Invalid value for the hour");
    if (hour < 0 && seen['a'] && (seen['h'] || seen['K']))
        return values['a'] * 12 + of_half_day;
    if (hour >= 0 && seen['a'] && values['a'] != hour % 24 / 12)
        throw_conflict(self);
    return hour;
}

static void resolve_time(const Parse *self, Moment *moment) {
    Runtime *rt = self->rt;
    const int64_t *values = self->reading.values;
    const bool *seen = self->reading.seen;
    int64_t hour = resolve_hour(self);
    bool of_instant = self->pattern->of_instant;
    bool leap_second = of_instant && hour == 23 && values['m'] == 59 && values['s'] == 60;

    if (hour < 0 || (seen['s'] && !seen['m']) || (seen['n'] && !seen['s']))
        return;
    int64_t rest = check_field(rt, MINUTE_OF_HOUR, values['m']) * 60 +
                   check_field(rt, SECOND_OF_MINUTE, values['s'] - leap_second);
    moment->nano = (int32_t)check_field(rt, NANO_OF_SECOND, values['n']);
    if (hour != 24 || rest || moment->nano || (self->pattern->dialect == DIALECT_ISO && !of_instant))
        check_field(rt, HOUR_OF_DAY, hour);
    moment->local += hour * 3600 + rest;
    moment->parts |= HAS_TIME;
}

static void resolve(Runtime *rt, void *argument) {
    Parse *self = argument;
    Moment moment = {.zone = self->reading.zone ? self->reading.zone : self->pattern->zone};

    resolve_date(self, &moment);
    resolve_time(self, &moment);
    bool complete = moment.parts == (HAS_DATE | HAS_TIME);
    moment.parts |= moment.zone ? HAS_ZONE : 0;
    if (self->reading.seen['X']) {
        moment.offset = zone_of_offset(rt, self->reading.values['X'])->offset;
        moment.parts |= HAS_OFFSET;
    } else if (complete && moment.zone) {
        moment.offset = (int32_t)(moment.local - epoch_second(moment_resolve(rt, moment)));
    }
    moment.parts |= complete && (moment.parts & (HAS_OFFSET | HAS_ZONE)) ? HAS_INSTANT : 0;
    if (self->type != T_TEMPORAL_ACCESSOR)
        self->result = moment_value(rt, self->type, moment);
    else if (moment.parts & HAS_DATE)
        self->result = object_value(self->type, COPY(rt, moment));
    else
        refuse(rt, "DateTimeFormatter.parse is supported only for a text with a whole date");
}

Value date_parse(Runtime *rt, const DatePattern *pattern, Value text, Type type) {
    Parse self = {.rt = rt, .pattern = pattern, .text = text, .type = type};
    bool fits = read_pieces(&self, 0, pattern->count);
    bool is_long = string_length(rt, text) > 64;
    Value quoted = is_long ? string_concat(rt, string_slice(rt, text, 0, 64), string_of("...")) : text;

    spend(rt, 10 * (size_t)pattern->count);
    if (!fits || self.reading.at < text.length)
        throw_error(rt, T_DATE_PARSE_ERROR, "Text '%.*s' could not be parsed%s at index %d",
                    TEXT_ARGS(quoted), fits ? ", unparsed text found" : "",
                    string_index(rt, text, self.reading.at));
    if (attempt(rt, resolve, &self))
        return self.result;
    if (is_null(rt->failure.exception))
        rethrow(rt);
    throw_error(rt, T_DATE_PARSE_ERROR, "Text '%.*s' could not be parsed: %.*s", TEXT_ARGS(quoted),
                TEXT_ARGS(exception_message(rt->failure.exception)));
}
