/* Reads dates as SimpleDateFormat does: numbers of any width, fields that roll over, and a rest ignored. */
#include <strings.h>
#include <time.h>

#include "library/date_pattern.h"

typedef struct Parse {
    Runtime *rt;
    Value text;
    const char *at;
    RxDay date;
    int64_t hour;
    int64_t minute;
    int64_t second;
    int64_t milli;
    bool twelve_hours;
    bool afternoon;
    bool short_year;
    bool out_of_range;
    const Zone *zone;
} Parse;

static _Noreturn void throw_unparseable(const Parse *self) {
    throw_error(self->rt, T_PARSE_ERROR, "Unparseable date: \"%.*s\"", TEXT_ARGS(self->text));
}

static bool accept(Parse *self, Value word) {
    bool present = strncasecmp(self->at, word.text, word.length) == 0;

    self->at += present ? word.length : 0;
    return present;
}

static int64_t read_digits(Parse *self, int fewest, int most) {
    int64_t number = 0;
    int count = 0;

    for (; count < most && is_digit(*self->at); count++) {
        if (count == 18)
            refuse(self->rt, "a number of more than 18 digits in a date is not supported");
        number = number * 10 + (*self->at++ - '0');
    }
    if (count < fewest)
        throw_unparseable(self);
    return (int32_t)number;
}

static int64_t within(Parse *self, int64_t number, int64_t lowest, int64_t highest) {
    self->out_of_range |= number < lowest || number > highest;
    return number;
}

/* Only a number that another one touches is held to its width. */
static void read_number(Parse *self, const Piece *piece, bool touched) {
    const char *start = self->at;
    bool negative = accept(self, string_of("-"));

    if (touched && strnlen(start, (size_t)piece->count) < (size_t)piece->count)
        throw_unparseable(self);
    int64_t number =
        read_digits(self, 1, touched ? piece->count - negative : INT32_MAX) * (negative ? -1 : 1);

    // clang-format off
    switch (piece->letter) {
    case 'y':
        self->date.year = number;
        self->short_year = piece->count <= 2 && self->at - start == 2 && !negative;
        break;
    case 'M': self->date.month = within(self, number, 1, 12); break;
    case 'd': self->date.day = number; break;
    case 'H': self->hour = within(self, number, 0, 23); break;
    case 'k': self->hour = within(self, number, 1, 24) == 24 ? 0 : number; break;
    case 'K': self->hour = within(self, number, 0, 11); break;
    case 'h': self->hour = within(self, number, 1, 12) == 12 ? 0 : number; break;
    case 'm': self->minute = within(self, number, 0, 59); break;
    case 's': self->second = within(self, number, 0, 59); break;
    case 'S': self->milli = within(self, number, 0, 999); break;
    default: refuse(self->rt, "parsing the letter %c of a SimpleDateFormat is not supported", piece->letter);
    }
    // clang-format on
    self->twelve_hours |= piece->letter == 'K' || piece->letter == 'h';
}

static int64_t read_name(Parse *self, const char *const *names) {
    for (int full = 1; full >= 0; full--)
        for (int i = 0; names[i]; i++)
            if (accept(self, display_name(self->rt, names[i], full)))
                return i + 1;
    throw_unparseable(self);
}

static void read_zone(Parse *self, const Piece *piece) {
    bool iso = piece->letter == 'X';
    bool named = !iso && accept(self, string_of("GMT"));
    bool has_sign = *self->at == '+' || *self->at == '-';

    self->zone = &UTC_OFFSET;
    if ((named && !has_sign) || accept(self, string_of(iso ? "Z" : "UTC")))
        return;
    if (!iso && is_letter(self->at[0]) && is_letter(self->at[1]))
        refuse(self->rt, "parsing the name of a time zone other than UTC and GMT is not supported");
    if (!has_sign)
        throw_unparseable(self);

    int64_t sign = *self->at++ == '-' ? -1 : 1;
    int64_t hours = read_digits(self, named ? 1 : 2, 2);
    if ((named || (iso && piece->count == 3)) && !accept(self, string_of(":")))
        throw_unparseable(self);
    int64_t minutes = iso && piece->count == 1 ? 0 : read_digits(self, 2, 2);
    if (hours > 23 || minutes > 59)
        throw_unparseable(self);
    self->zone = NEW(self->rt, Zone, .offset = (int32_t)(sign * (hours * 3600 + minutes * 60)));
}

static void read_piece(Parse *self, const DatePattern *pattern, const Piece *piece) {
    if (!piece->letter) {
        if (strncmp(self->at, piece->literal.text, piece->literal.length) != 0 ||
            strnlen(self->at, piece->literal.length) < piece->literal.length)
            throw_unparseable(self);
        self->at += piece->literal.length;
        return;
    }
    if (piece_is_number(pattern, piece) || strchr("XZ", piece->letter))
        self->at += strspn(self->at, " \t");
    if (piece_is_number(pattern, piece)) {
        read_number(self, piece,
                    piece + 1 < pattern->pieces + pattern->count && piece_is_number(pattern, piece + 1));
    } else if (piece->letter == 'M') {
        self->date.month = read_name(self, MONTH_NAMES);
    } else if (piece->letter == 'E') {
        read_name(self, DAY_NAMES);
    } else if (piece->letter == 'a') {
        self->afternoon = accept(self, string_of("PM"));
        if (!self->afternoon && !accept(self, string_of("AM")))
            throw_unparseable(self);
    } else {
        read_zone(self, piece);
    }
}

/* Two digits mean a year from 80 years ago to 20 years on. */
static void choose_century(RxDay *date) {
    RxDay start = rx_day_at(time(NULL) / RX_SECONDS_PER_DAY);

    start.year -= 80;
    date->year += start.year / 100 * 100;
    if (rx_count_days(*date) <= rx_count_days(start))
        date->year += 100;
}

void check_gregorian(Runtime *rt, Moment moment) {
    if (epoch_day(moment) < rx_count_days((RxDay){1583, 1, 1}) || epoch_day(moment) > INT32_MAX)
        refuse(rt, "a java.util.Date before 1583, or millions of years ahead, is not supported");
}

int64_t date_parse_legacy(Runtime *rt, const DatePattern *pattern, Value text) {
    Parse self = {.rt = rt,
                  .text = text,
                  .at = copy_bytes(rt, text.text, text.length),
                  .date = {1970, 1, 1},
                  .zone = pattern->zone};

    for (uint32_t i = 0; i < pattern->count; i++)
        read_piece(&self, pattern, &pattern->pieces[i]);
    if (self.short_year)
        choose_century(&self.date);
    within(&self, self.date.day, 1, rx_month_length(self.date));
    if (self.out_of_range && !pattern->lenient)
        throw_unparseable(&self);

    int64_t hour = self.hour + (self.twelve_hours && self.afternoon ? 12 : 0);
    Moment moment = instant_at_milli(self.milli);
    moment.local +=
        rx_count_days(self.date) * RX_SECONDS_PER_DAY + hour * 3600 + self.minute * 60 + self.second;
    check_gregorian(rt, moment);

    /* Of an hour that the clocks repeat, a Calendar takes the later. */
    moment.zone = self.zone;
    moment.offset = zone_offset(rt, self.zone, moment.local + RX_SECONDS_PER_DAY);
    moment.parts = HAS_ZONE | HAS_OFFSET;
    return epoch_milli(rt, moment_resolve(rt, moment));
}
