/* DateTimeFormatter, and the parse and format methods that use one. */
#include "library/date_pattern.h"

// clang-format off
#define ISO_FORMATTERS(X) \
    X(BASIC_ISO_DATE, "uuuuMMdd[XX]") \
    X(ISO_DATE, "uuuu-MM-dd[o]") \
    X(ISO_DATE_TIME, "uuuu-MM-dd'T'HH:mm[:ssf][o['['r']']]") \
    X(ISO_INSTANT, "uuuu-MM-dd'T'HH:mm:ssio") \
    X(ISO_LOCAL_DATE, "uuuu-MM-dd") \
    X(ISO_LOCAL_DATE_TIME, "uuuu-MM-dd'T'HH:mm[:ssf]") \
    X(ISO_LOCAL_TIME, "HH:mm[:ssf]") \
    X(ISO_OFFSET_DATE, "uuuu-MM-ddo") \
    X(ISO_OFFSET_DATE_TIME, "uuuu-MM-dd'T'HH:mm[:ssf]o") \
    X(ISO_TIME, "HH:mm[:ssf][o]") \
    X(ISO_ZONED_DATE_TIME, "uuuu-MM-dd'T'HH:mm[:ssf]o['['r']']")
#define NAME(name, source) name,
#define SOURCE(name, source) source,
#define CONSTANT(name, source) {"static self " #name, predefined, name},

enum { ISO_FORMATTERS(NAME) };
// clang-format on

static DatePattern *iso_pattern(Runtime *rt, int which) {
    static const char *const sources[] = {ISO_FORMATTERS(SOURCE)};
    DatePattern *pattern = date_pattern_compile(rt, string_of(sources[which]), DIALECT_ISO, LOCALE_ENGLISH);

    pattern->of_instant = which == ISO_INSTANT;
    return pattern;
}

static Value predefined(const Call *call) {
    return object_value(T_DATE_TIME_FORMATTER, iso_pattern(call->rt, call->variant));
}

static Value of_pattern(const Call *call) {
    return object_value(T_DATE_TIME_FORMATTER, date_pattern_compile(call->rt, call->args[0], DIALECT_TIME,
                                                                    whole_or(call, 1, LOCALE_ENGLISH)));
}

static Value with_zone(const Call *call) {
    DatePattern *pattern = COPY(call->rt, *(DatePattern *)call->self.object);

    pattern->zone = call->args[0].object;
    return object_value(T_DATE_TIME_FORMATTER, pattern);
}

static Value with_locale(const Call *call) {
    const DatePattern *old = call->self.object;
    DatePattern *pattern = date_pattern_compile(call->rt, old->source, old->dialect, call->args[0].whole);

    pattern->zone = old->zone;
    pattern->of_instant = old->of_instant;
    return object_value(T_DATE_TIME_FORMATTER, pattern);
}

/* The variant is the position of the formatter among the operands. */
static Value format(const Call *call) {
    unsigned position = (unsigned)call->variant;

    return date_print(call->rt, operand(call, position).object, moment_of(operand(call, 1 - position)));
}

static Value parse_any(const Call *call) {
    return date_parse(call->rt, call->self.object, call->args[0], T_TEMPORAL_ACCESSOR);
}

static Value parse(const Call *call) {
    static const int defaults[] = {
        [T_INSTANT] = ISO_INSTANT,
        [T_LOCAL_DATE] = ISO_LOCAL_DATE,
        [T_LOCAL_TIME] = ISO_LOCAL_TIME,
        [T_LOCAL_DATE_TIME] = ISO_LOCAL_DATE_TIME,
        [T_OFFSET_DATE_TIME] = ISO_OFFSET_DATE_TIME,
        [T_ZONED_DATE_TIME] = ISO_ZONED_DATE_TIME,
    };
    const DatePattern *pattern =
        call->count == 2 ? call->args[1].object : iso_pattern(call->rt, defaults[call->owner]);

    return date_parse(call->rt, pattern, call->args[0], call->owner);
}

static const Member FORMATTER[] = {
    {"static self ofPattern(String)", of_pattern, 0},
    {"static self ofPattern(String, Locale)", of_pattern, 0},
    {"String format(TemporalAccessor)", format, 0},
    {"TemporalAccessor parse(CharSequence)", parse_any, 0},
    {"self withLocale(Locale)", with_locale, 0},
    {"self withZone(ZoneId)", with_zone, 0},
    ISO_FORMATTERS(CONSTANT){0},
};

static const Member EVERY_TEMPORAL[] = {{"static self parse(CharSequence)", parse, 0}, {0}};

static const Member WITH_FIELDS[] = {
    {"static self parse(CharSequence, DateTimeFormatter)", parse, 0},
    {"String format(DateTimeFormatter)", format, 1},
    {0},
};

static const Behaviour BEHAVIOUR = {.immutable = true};

const Class FORMATTER_CLASSES[] = {
    {T_DATE_TIME_FORMATTER, T_DATE_TIME_FORMATTER, FORMATTER, &BEHAVIOUR},
    {T_INSTANT, T_ZONED_DATE_TIME, EVERY_TEMPORAL, NULL},
    {T_LOCAL_DATE, T_ZONED_DATE_TIME, WITH_FIELDS, NULL},
    {0},
};
