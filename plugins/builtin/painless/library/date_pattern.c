/* Compiles date patterns and prints with them. */
#include "library/date_pattern.h"

#include "runtime/number_text.h"

enum {
    MAX_PIECES = 200
};

/* How often a letter may be repeated in a DateTimeFormatter's pattern. */
static bool is_supported(char letter, int count, Dialect dialect) {
    if (dialect == DIALECT_ISO)
        return true;
    if (dialect == DIALECT_LEGACY)
        return strchr("yYMdDEuaHkKhmsSZw", letter) || (letter == 'X' && count <= 3);
    if (letter == 'V')
        return count == 2;
    return (strchr("yuYS", letter) && count <= 9) || (strchr("ME", letter) && count <= 4) ||
           (strchr("dHkKhmswQ", letter) && count <= 2) || (strchr("DXxZ", letter) && count <= 3) ||
           (strchr("an", letter) && count == 1) || (letter == 'Z' && count == 5);
}

static void add_piece(Runtime *rt, DatePattern *pattern, Piece piece) {
    if (pattern->count == MAX_PIECES)
        refuse(rt, "a date pattern has more than %d parts", MAX_PIECES);
    pattern->pieces = reserve(rt, pattern->pieces, &pattern->capacity, pattern->count + 1, sizeof(Piece));
    pattern->pieces[pattern->count++] = piece;
}

/* Reads from after the opening quote. Two quotes stand for one. */
static Value read_quoted(Runtime *rt, Value source, uint32_t *at) {
    Builder text = {0};

    if (*at < source.length && source.text[*at] == '\'') {
        (*at)++;
        return string_of("'");
    }
    while (*at < source.length) {
        uint32_t c = next_code_point(source, at);
        if (c == '\'' && (*at == source.length || source.text[*at] != '\''))
            return builder_string(&text);
        *at += c == '\'';
        builder_add_code_point(rt, &text, c);
    }
    throw_error(rt, T_ARGUMENT_ERROR, "Pattern ends with an incomplete string literal: %.*s",
                TEXT_ARGS(source));
}

static void check_letter(Runtime *rt, const DatePattern *pattern, Piece piece) {
    bool full_name = strchr("ME", piece.letter) && piece.count >= 4;

    if (!is_supported(piece.letter, piece.count, pattern->dialect))
        refuse(rt, "%d times the letter %c in a date pattern is not supported", piece.count, piece.letter);
    /* Clusters differ in these, by their Java version. */
    if (pattern->locale == LOCALE_ROOT && (full_name || strchr("Yw", piece.letter)))
        refuse(rt, "full names and weeks are not supported in Locale.ROOT; use Locale.ENGLISH");
}

DatePattern *date_pattern_compile(Runtime *rt, Value source, Dialect dialect, int64_t locale) {
    DatePattern *pattern =
        NEW(rt, DatePattern, .dialect = dialect, .locale = locale, .lenient = true, .source = source);
    int open_sections = 0;

    for (uint32_t at = 0; at < source.length;) {
        uint32_t start = at;
        uint32_t c = next_code_point(source, &at);
        Piece piece = {.count = 1, .literal = string_bytes(source, start, at)};
        if (is_letter((int)c)) {
            for (piece.letter = (char)c; at < source.length && source.text[at] == piece.letter; at++)
                piece.count++;
            check_letter(rt, pattern, piece);
        } else if (c == '\'') {
            piece.literal = read_quoted(rt, source, &at);
        } else if (dialect != DIALECT_LEGACY && (c == '[' || c == ']')) {
            piece.letter = (char)c;
            open_sections += c == '[' ? 1 : -1;
        }
        if (open_sections < 0 || (dialect != DIALECT_LEGACY && (c == '{' || c == '}' || c == '#')))
            throw_error(rt, T_ARGUMENT_ERROR, "Pattern includes reserved character: '%c'", (char)c);
        add_piece(rt, pattern, piece);
    }
    return pattern;
}

uint32_t section_end(const DatePattern *pattern, uint32_t open) {
    for (int depth = 0; open < pattern->count; open++) {
        depth += (pattern->pieces[open].letter == '[') - (pattern->pieces[open].letter == ']');
        if (depth == 0)
            break;
    }
    return open;
}

bool piece_is_number(const DatePattern *pattern, const Piece *piece) {
    if (piece->letter == 'M')
        return piece->count <= 2;
    return piece->letter &&
           strchr(pattern->dialect == DIALECT_LEGACY ? "yYdDuHkKhmsSw" : "yuYdDHkKhmsSnwQ", piece->letter);
}

Value display_name(Runtime *rt, const char *constant, bool full) {
    size_t length = full ? strlen(constant) : 3;
    char *name = copy_bytes(rt, constant, length);

    for (size_t i = 1; i < length; i++)
        name[i] |= 0x20;
    return string_value(name, length);
}

/* In English a week starts on Sunday, and belongs to the year of its Saturday. */
static Moment end_of_week(Runtime *rt, Moment moment) {
    moment.local += (6 - field_of(rt, moment, DAY_OF_WEEK) % 7) * RX_SECONDS_PER_DAY;
    return moment;
}

static int64_t number_for(Runtime *rt, char letter, Moment moment, bool legacy) {
    // clang-format off
    switch (letter) {
    case 'u': return field_of(rt, moment, legacy ? DAY_OF_WEEK : YEAR);
    case 'y': return field_of(rt, moment, YEAR) > 0 ? field_of(rt, moment, YEAR) : 1 - field_of(rt, moment, YEAR);
    case 'Y': return field_of(rt, end_of_week(rt, moment), YEAR);
    case 'w': return (field_of(rt, end_of_week(rt, moment), DAY_OF_YEAR) + 6) / 7;
    case 'Q': return (field_of(rt, moment, MONTH_OF_YEAR) + 2) / 3;
    case 'M': return field_of(rt, moment, MONTH_OF_YEAR);
    case 'd': return field_of(rt, moment, DAY_OF_MONTH);
    case 'D': return field_of(rt, moment, DAY_OF_YEAR);
    case 'H': return field_of(rt, moment, HOUR_OF_DAY);
    case 'k': return (field_of(rt, moment, HOUR_OF_DAY) + 23) % 24 + 1;
    case 'K': return field_of(rt, moment, HOUR_OF_DAY) % 12;
    case 'h': return (field_of(rt, moment, HOUR_OF_DAY) + 11) % 12 + 1;
    case 'm': return field_of(rt, moment, MINUTE_OF_HOUR);
    case 's': return field_of(rt, moment, SECOND_OF_MINUTE);
    default: return field_of(rt, moment, legacy ? MILLI_OF_SECOND : NANO_OF_SECOND);
    }
    // clang-format on
}

static void print_padded(Runtime *rt, Builder *out, int64_t size, int width) {
    Value digits = whole_to_string(rt, size, 10);

    builder_repeat(rt, out, '0', (int64_t)width - digits.length);
    builder_add(rt, out, digits);
}

static void print_number(Runtime *rt, Builder *out, const Piece *piece, Moment moment, bool legacy) {
    int64_t number = number_for(rt, piece->letter, moment, legacy);
    int64_t size = number < 0 ? -number : number;
    bool is_year = strchr(legacy ? "yY" : "yuY", piece->letter);

    if (is_year && piece->count == 2) {
        print_padded(rt, out, size % 100, 2);
    } else if (piece->letter == 'S' && !legacy) {
        print_padded(rt, out, size, 9);
        out->length -= 9 - (uint32_t)piece->count;
    } else {
        bool too_wide =
            !legacy && piece->count >= 4 && whole_to_string(rt, size, 10).length > (uint32_t)piece->count;
        builder_add_text(rt, out, number < 0 ? "-" : too_wide ? "+" : "");
        print_padded(rt, out, size, piece->count);
    }
}

static void print_fraction(Runtime *rt, Builder *out, const Piece *piece, int64_t nano) {
    int step = piece->letter == 'f' ? 1 : 3;
    int width = 9;

    for (int64_t unit = step == 1 ? 10 : 1000; width > (piece->count > 1 ? 3 : 0) && nano % unit == 0;
         width -= step)
        nano /= unit;
    if (width > 0) {
        builder_add_text(rt, out, ".");
        print_padded(rt, out, nano, width);
    }
}

static void print_offset(Runtime *rt, Builder *out, const Piece *piece, int64_t offset, bool legacy) {
    int64_t minutes = (offset < 0 ? -offset : offset) / 60;

    if (piece->letter == 'o' || (!legacy && piece->count == 5)) {
        builder_add(rt, out, zone_of_offset(rt, offset)->id);
    } else if (piece->letter == 'X' && minutes == 0) {
        builder_add_text(rt, out, "Z");
    } else {
        builder_add_text(rt, out, offset < 0 && minutes ? "-" : "+");
        print_padded(rt, out, minutes / 60, 2);
        builder_repeat(rt, out, ':', piece->letter != 'Z' && piece->count == 3);
        if (piece->letter == 'Z' || piece->count > 1 || (!legacy && minutes % 60))
            print_padded(rt, out, minutes % 60, 2);
    }
}

static void print_piece(Runtime *rt, Builder *out, const DatePattern *pattern, const Piece *piece,
                        Moment moment) {
    bool legacy = pattern->dialect == DIALECT_LEGACY;
    char letter = piece->letter;

    if (!letter) {
        builder_add(rt, out, piece->literal);
    } else if (piece_is_number(pattern, piece)) {
        print_number(rt, out, piece, moment, legacy);
    } else if (letter == 'M' || letter == 'E') {
        int64_t index = field_of(rt, moment, letter == 'M' ? MONTH_OF_YEAR : DAY_OF_WEEK) - 1;
        builder_add(rt, out,
                    display_name(rt, (letter == 'M' ? MONTH_NAMES : DAY_NAMES)[index], piece->count >= 4));
    } else if (letter == 'a') {
        builder_add_text(rt, out, field_of(rt, moment, HOUR_OF_DAY) < 12 ? "AM" : "PM");
    } else if (letter == 'f' || letter == 'i') {
        print_fraction(rt, out, piece, moment.nano);
    } else if (letter == 'V' || letter == 'r') {
        if (!moment.zone)
            throw_error(rt, T_DATE_TIME_ERROR, "Unable to extract ZoneId from temporal");
        builder_add(rt, out, moment.zone->id);
    } else if (letter != ']') {
        print_offset(rt, out, piece, field_of(rt, moment, OFFSET_SECONDS), legacy);
    }
}

/* Whether the moment has what the section itself, leaving aside those within it, would print. */
static bool can_print(const DatePattern *pattern, uint32_t open, Moment moment) {
    for (uint32_t i = open + 1, end = section_end(pattern, open); i < end; i++) {
        char letter = pattern->pieces[i].letter;
        if (letter == '[')
            i = section_end(pattern, i);
        else if (letter == 'r' && (!moment.zone || moment.zone->is_offset))
            return false;
        else if (letter && !(moment.parts & (strchr("yuYwQMdDE", letter) ? HAS_DATE
                                             : strchr("XxZo", letter)    ? HAS_OFFSET
                                             : strchr("Vr", letter)      ? HAS_ZONE
                                                                         : HAS_TIME)))
            return false;
    }
    return true;
}

Value date_print(Runtime *rt, const DatePattern *pattern, Moment moment) {
    Builder out = {0};

    if (pattern->of_instant) {
        moment =
            moment_in_zone(rt, instant_at(field_of(rt, moment, INSTANT_SECONDS), moment.nano), &UTC_OFFSET);
    } else if (pattern->zone && (moment.parts & HAS_INSTANT)) {
        moment = moment_in_zone(rt, moment, pattern->zone);
    } else if (pattern->zone) {
        moment.zone = pattern->zone;
        moment.parts |= HAS_ZONE;
    }
    spend(rt, pattern->count);
    for (uint32_t i = 0; i < pattern->count; i++) {
        if (pattern->pieces[i].letter != '[')
            print_piece(rt, &out, pattern, &pattern->pieces[i], moment);
        else if (!can_print(pattern, i, moment))
            i = section_end(pattern, i);
    }
    return builder_string(&out);
}

static Value print_iso(Runtime *rt, const char *source, Moment moment) {
    return date_print(rt, date_pattern_compile(rt, string_of(source), DIALECT_ISO, LOCALE_ENGLISH), moment);
}

Value moment_to_string(Runtime *rt, Value value) {
    Moment moment = moment_of(value);
    bool has_seconds = moment.local % 60 || moment.nano;

    if (value.type == T_INSTANT)
        return print_iso(rt, "uuuu-MM-dd'T'HH:mm:ssio", moment_in_zone(rt, moment, &UTC_OFFSET));
    if (value.type == T_LOCAL_TIME)
        return print_iso(rt, has_seconds ? "HH:mm:ssi" : "HH:mm", moment);
    return print_iso(
        rt, has_seconds ? "uuuu-MM-dd['T'HH:mm:ssi][o]['['r']']" : "uuuu-MM-dd['T'HH:mm][o]['['r']']",
        moment);
}

Value moment_to_json(Runtime *rt, Value value) {
    Moment moment = moment_of(value);

    if (value.type == T_LOCAL_TIME)
        return print_iso(rt, "HH:mm:ss.SSS", moment);
    if (value.type == T_LOCAL_DATE)
        return moment_to_string(rt, value);
    if (!(moment.parts & HAS_OFFSET))
        moment = moment_in_zone(rt, moment, &UTC_OFFSET);
    return print_iso(rt, "uuuu-MM-dd'T'HH:mm:ssffXXX", moment);
}
